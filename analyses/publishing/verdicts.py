"""The rules that take an interval to a verdict. No study words a verdict in any other way."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float
    style: str = "+.3f"

    @classmethod
    def of(cls, estimate: Any) -> "Interval":
        """From any of earlytok's records with nats, low and high."""
        if estimate.get("status", "measured") != "measured":
            raise ValueError(f"a verdict needs a measured figure, and this one is {estimate.status}")
        return cls(estimate.nats, estimate.low, estimate.high)

    @classmethod
    def share_of(cls, term: Any) -> "Interval":
        """A term's share of the total, which is unknown where the total may be 0."""
        return (
            cls.unknown() if term.share is None else cls(term.share, term.share_low, term.share_high, ".0%")
        )

    @classmethod
    def unknown(cls) -> "Interval":
        """Every rule finds this inconclusive."""
        return cls(math.nan, math.nan, math.nan)

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "undefined"
        if self.low == self.high:
            return f"{self.value:{self.style}}"
        return f"{self.value:{self.style}} ({self.low:{self.style}} to {self.high:{self.style}})"


def above(interval: Interval, threshold: float = 0.0, margin: float = 0.0) -> str:
    """Whether the whole interval lies above the threshold, or below it, by more than the margin."""
    if interval.low > threshold + margin:
        return SUPPORTED
    return CONTRADICTED if interval.high < threshold - margin else INCONCLUSIVE


def below(interval: Interval, threshold: float = 0.0, margin: float = 0.0) -> str:
    return above(Interval(-interval.value, -interval.high, -interval.low), -threshold, margin)


def overall(verdicts: Iterable[str]) -> str:
    """One verdict for a claim that was tested in several settings."""
    found = set(verdicts)
    decided = found - {INCONCLUSIVE}
    if len(decided) != 1:
        return "mixed" if decided else INCONCLUSIVE
    return "partly " * (INCONCLUSIVE in found) + decided.pop()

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
        """From any of earlytok's records with nats, low and high, unless it is an estimate."""
        if estimate.get("status", "measured") not in ("measured", "sampled"):
            raise ValueError(f"a verdict needs a measured or sampled figure, not one {estimate.status}")
        return cls(estimate.nats, estimate.low, estimate.high)

    @classmethod
    def share_of(cls, term: Any) -> "Interval":
        """A term's share of the total, which is unknown where the total may be 0."""
        return cls._share(term.share, term.share_low, term.share_high)

    @classmethod
    def own_early_share(cls, split: Any) -> "Interval":
        """Early-token avoidance as a share of what a split's candidate gains from its own contexts."""
        own = split.own_gain
        return cls._share(own.early_share, own.early_share_low, own.early_share_high)

    @classmethod
    def _share(cls, share: float | None, low: float | None, high: float | None) -> "Interval":
        """An end is missing where the total is so near 0 that the share has no bound."""
        if share is None:
            return cls.unknown()
        return cls(share, -math.inf if low is None else low, math.inf if high is None else high, ".0%")

    @classmethod
    def unknown(cls) -> "Interval":
        """Every rule finds this inconclusive."""
        return cls(math.nan, math.nan, math.nan)

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "undefined"
        if self.low == self.high:
            return f"{self.value:{self.style}}"
        ends = ("no bound" if math.isinf(end) else format(end, self.style) for end in (self.low, self.high))
        return f"{self.value:{self.style}} ({' to '.join(ends)})"


def above(interval: Interval, threshold: float = 0.0) -> str:
    """Whether the whole interval lies above the threshold, or below it."""
    if interval.low > threshold:
        return SUPPORTED
    return CONTRADICTED if interval.high < threshold else INCONCLUSIVE


def overall(verdicts: Iterable[str]) -> str:
    """One verdict for a claim that was tested in several settings."""
    found = set(verdicts)
    decided = found - {INCONCLUSIVE}
    if len(decided) != 1:
        return "mixed" if decided else INCONCLUSIVE
    return "partly " * (INCONCLUSIVE in found) + decided.pop()

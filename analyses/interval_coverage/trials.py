"""One text through every command that prints an interval, against the same commands on the population."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import earlytok
import numpy as np

from .intervals import Interval, Place, intervals_in
from .texts import Regime, Run, Text

# Added to the candidate's losses, this leaves a total about as large as its own standard error.
SMALL_TOTAL_HANDICAP = 0.139


@dataclass(frozen=True)
class Runs:
    baseline: Run
    candidate: Run
    sliding: Run

    @classmethod
    def load(cls, folder: Path) -> "Runs":
        return cls(*(Run(folder / f"{name}.h5") for name in ("sinusoidal_w64", "alibi_w512", "alibi_w64_s8")))


@dataclass
class Tally:
    """By command, path and status, how many intervals were printed, and how many of those missed."""

    printed: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    missed: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    def add(self, command: str, found: dict[Place, Interval], truths: dict[Place, Interval]) -> None:
        for place, (_, low, high, status) in found.items():
            truth = truths[place].value if place in truths else None
            if truth is not None and low is not None and high is not None and low < high:
                self.printed[command, place[0], status] += 1
                self.missed[command, place[0], status] += not low <= truth <= high


def commands(
    runs: Runs, text: Text, regime: Regime, random: np.random.Generator | None
) -> dict[str, Callable[[], earlytok.Result]]:
    """Without a generator, those that take a sample or estimate get the whole extra run, which is their truth."""
    handicap = SMALL_TOTAL_HANDICAP if regime.has_small_total else 0
    baseline, candidate = runs.baseline.on(text), runs.candidate.on(text, worse_by=handicap)
    sliding, sample = (runs.sliding.on(text, sampler, worse_by=handicap) for sampler in (None, random))
    extra = [sliding] if random is None else []
    splits = {
        "compare": lambda: earlytok.compare(baseline, candidate, sliding),
        "compare, sampled": lambda: earlytok.compare(baseline, candidate, sample),
    }
    if regime.has_small_total:
        return splits
    return splits | {
        "compare, estimated": lambda: earlytok.compare(baseline, candidate, *extra),
        "ppl": lambda: earlytok.ppl(candidate),
        "curve": lambda: earlytok.curve(candidate),
        "windows": lambda: earlytok.windows(sliding),
        "windows, sampled": lambda: earlytok.windows(candidate, sample),
        "gate": lambda: earlytok.gate(
            runs.sliding.on(text, at=64), baseline, max_increase="1%", max_bin_increase="1%"
        ),
        "reach": lambda: earlytok.reach(candidate, sliding),
        "tokens": lambda: earlytok.tokens(baseline, candidate, sliding),
    }


def answers(
    runs: Runs, text: Text, regime: Regime, random: np.random.Generator | None
) -> Iterator[tuple[str, dict[Place, Interval]]]:
    for name, command in commands(runs, text, regime, random).items():
        yield name, dict(intervals_in(command().to_dict()))


def run_trials(runs: Runs, regime: Regime, count: int) -> Tally:
    truths, tally = dict(answers(runs, regime.population, regime, None)), Tally()
    random = np.random.default_rng(0)
    for _ in range(count):
        for name, found in answers(runs, regime.draw(random), regime, random):
            tally.add(name, found, truths[name])
    return tally

"""A recipe's dumps, and the comparisons of them that the claims and the pages share."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import earlytok
from earlytok.score.windows import Protocol, sample_protocol

from analyses.publishing.command import DATA

from .recipe import PRESETS, Recipe, Run


class SeedSpread(NamedTuple):
    """The standard deviation of a model's loss between seeds, in nats."""

    deviation: float
    degrees_of_freedom: int


@dataclass(frozen=True)
class Dumps:
    recipe: Recipe
    folder: Path

    def path(self, method: str, window: int, stride: int | None = None, *, length: int | None = None) -> Path:
        """Seed 0 of a method. The windows do not overlap, and the length is the short one, unless given."""
        run = Run(method, length or self.recipe.length, 0, Protocol(window, stride or window))
        return self.folder / run.file_name

    def seeds(self, method: str, window: int, stride: int | None = None) -> list[Path]:
        protocol = Protocol(window, stride or window)
        runs = (Run(method, self.recipe.length, seed, protocol) for seed in range(self.recipe.seeds))
        return [self.folder / run.file_name for run in runs]

    @property
    def sample(self) -> Path:
        length = self.recipe.length
        return self.folder / Run("alibi", length, 0, sample_protocol(length)).file_name

    def split_over_seeds(self, baseline: str) -> earlytok.CompareResult:
        """From a method in the short window to ALiBi in the long one."""
        short, long = self.recipe.length, self.recipe.long_length
        more = self.seeds("alibi", short, short // 8)
        if baseline != "alibi":
            more += self.seeds("alibi", short)
        return compare_seeds(self.seeds(baseline, short), self.seeds("alibi", long), more)

    def split_in_both_orders(self, stride: int = 1) -> earlytok.CompareResult:
        """The same from sinusoidal, for seed 0, with both models slid at this stride."""
        short, long = self.recipe.length, self.recipe.long_length
        pair = self.path("sinusoidal", short), self.path("alibi", long)
        sliding = self.path("alibi", short, stride), self.path("sinusoidal", short, stride)
        return compare(*pair, self.path("alibi", short), *sliding)

    @cached_property
    def seed_spread(self) -> SeedSpread:
        """Pooled over the two methods that have several seeds, at the length that they trained at."""
        variances = [
            statistics.variance(math.log(perplexity(path)) for path in self.seeds(method, self.recipe.length))
            for method in ("sinusoidal", "alibi")
        ]
        return SeedSpread(math.sqrt(statistics.fmean(variances)), len(variances) * (self.recipe.seeds - 1))


NOVELS = Dumps(PRESETS["paper"], DATA / "novels")


@cache
def compare(*paths: Path) -> earlytok.CompareResult:
    return earlytok.compare(*paths)


def compare_seeds(
    baselines: Sequence[Path], candidates: Sequence[Path], more: Sequence[Path] = ()
) -> earlytok.CompareResult:
    return compare(*(path for pair in zip(baselines, candidates, strict=True) for path in pair), *more)


def perplexity(path: Path) -> float:
    return earlytok.ppl(path).runs[0].ppl

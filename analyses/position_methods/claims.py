"""Each claim as a figure that must be above a threshold, and the verdict that follows from its interval."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scipy import stats

from analyses.publishing.verdicts import Interval, above

from .dumps import Dumps, SeedSpread, compare, compare_seeds
from .recipe import LABELS

MOST = 0.5
# (claim, the method that it favours, the other). One value was tried of each variant, and the claims say so.
SLOPE_CLAIMS = (
    ("The paper's slopes beat one slope at their geometric mean", "alibi", "alibi_one_slope"),
    ("Learned slopes beat the paper's", "alibi_learned", "alibi"),
    ("A linear penalty beats its square root", "alibi", "alibi_concave"),
    ("A linear penalty beats its square", "alibi", "alibi_convex"),
)


class Claim(NamedTuple):
    """value, low and high are earlytok's. With one seed they cover the choice of text alone."""

    statement: str
    measure: str
    seeds: int
    value: float
    low: float
    high: float
    threshold: float = 0.0  # 0 for a gain in nats, or MOST for a share
    # Set where two models are compared on one seed.
    seed_deviation: float = 0.0
    seed_degrees_of_freedom: int = 0

    @property
    def interval(self) -> Interval:
        """Text and seeds each give a half-width at their own t, and those add in squares."""
        seed_part = 0.0
        if self.seed_degrees_of_freedom:
            # A difference has the noise of two models.
            seed_part = stats.t.ppf(0.975, self.seed_degrees_of_freedom) * math.sqrt(2) * self.seed_deviation
        low = self.value - math.hypot(self.value - self.low, seed_part)
        high = self.value + math.hypot(self.high - self.value, seed_part)
        return Interval(self.value, low, high, ".0%" if self.threshold == MOST else "+.4f")

    @property
    def verdict(self) -> str:
        return above(self.interval, self.threshold)


def read_claims(path: Path) -> list[Claim]:
    """From the claims.csv of a report."""
    kinds = Claim.__annotations__
    with path.open(newline="", encoding="utf-8") as file:
        return [Claim(**{key: kinds[key](cell) for key, cell in row.items()}) for row in csv.DictReader(file)]


def all_claims(dumps: Dumps) -> list[Claim]:
    return [*_causes(dumps), *_extrapolation(dumps), *_rivals(dumps)]


def _claim(statement: str, measure: str, seeds: int, figure: Interval, threshold: float = 0.0) -> Claim:
    return Claim(statement, measure, seeds, figure.value, figure.low, figure.high, threshold)


def _causes(dumps: Dumps) -> Iterator[Claim]:
    short, long, seeds = dumps.recipe.length, dumps.recipe.long_length, dumps.recipe.seeds
    own, whole = (dumps.split_over_seeds(baseline).terms for baseline in ("alibi", "sinusoidal"))
    for whose, terms in (("from the longer window", own), ("over sinusoidal", whole)):
        is_gain = Interval.of(terms.total).low > 0
        share = Interval.share_of(terms.early) if is_gain else Interval.unknown()
        statement = f"ALiBi's gain {whose} is mostly early-token avoidance"
        yield _claim(statement, f"its share, from {short} to {long}", seeds, share, MOST)
    statement = "ALiBi gains from context beyond its training length"
    yield _claim(statement, f"long-range use at {long}", seeds, Interval.of(own.long_range))

    # With a sliding run as the candidate, the two orders differ by what sliding does to the edge.
    methods = ("sinusoidal", "alibi")
    sinusoidal, alibi = ([dumps.path(method, short, stride) for stride in (short, 1)] for method in methods)
    gained = Interval.of(compare(sinusoidal[0], alibi[1], alibi[0], sinusoidal[1]).other_order.interaction)
    lost = Interval(-gained.value, -gained.high, -gained.low)
    statement = "Early tokens give ALiBi its edge over sinusoidal at equal length"
    yield _claim(statement, f"the edge at {short} that stride 1 removes", 1, lost)


def _extrapolation(dumps: Dumps) -> Iterator[Claim]:
    short, long = dumps.recipe.length, dumps.recipe.long_length
    names = {"sinusoidal": "Sinusoidal", "rotary": "Rotary", "t5": "The T5 bias", "alibi": "ALiBi"}
    for method, name in names.items():
        seeds = dumps.recipe.seeds if method == "alibi" else 1
        result = compare_seeds(*(dumps.seeds(method, window)[:seeds] for window in (short, long)))
        measure = f"{LABELS[method]} at {long} over itself at {short}"
        yield _claim(f"{name} extrapolates", measure, seeds, Interval.of(result.terms.total))


def _rivals(dumps: Dumps) -> Iterator[Claim]:
    recipe = dumps.recipe
    short, long = recipe.length, recipe.long_length

    def versus(statement: str, candidate: str, baseline: str, window: int) -> Claim:
        measure = f"{LABELS[candidate]} over {LABELS[baseline]} at {window}"
        pair = dumps.path(baseline, window), dumps.path(candidate, window)
        return _on_one_seed(statement, measure, pair, dumps.seed_spread)

    edge = compare_seeds(dumps.seeds("sinusoidal", short), dumps.seeds("alibi", short)).terms.total
    statement = "ALiBi beats sinusoidal at the training length"
    yield _claim(statement, f"ALiBi over sinusoidal at {short}", recipe.seeds, Interval.of(edge))
    yield versus("ALiBi beats rotary at the training length", "alibi", "rotary", short)
    yield versus("ALiBi beats the T5 bias at the training length", "alibi", "t5", short)
    yield versus("Rotary beats sinusoidal at twice the length", "rotary", "sinusoidal", 2 * short)
    yield versus("ALiBi beats rotary at twice the length", "alibi", "rotary", 2 * short)
    for method in ("sinusoidal", "alibi"):
        statement = f"ALiBi trained short beats {LABELS[method]} trained long"
        measure = f"ALiBi-{short} over {LABELS[method]}-{long} at {long}"
        pair = dumps.path(method, long, length=long), dumps.path("alibi", long)
        yield _on_one_seed(statement, measure, pair, dumps.seed_spread)
    if recipe.has_slope_variants:
        yield from (versus(*claim, window) for claim in SLOPE_CLAIMS for window in (short, long))


def _on_one_seed(statement: str, measure: str, pair: tuple[Path, Path], spread: SeedSpread) -> Claim:
    gain = Interval.of(compare(*pair).terms.total)
    return Claim(statement, measure, 1, gain.value, gain.low, gain.high, 0.0, *spread)

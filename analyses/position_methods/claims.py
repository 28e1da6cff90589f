"""Each claim as tests, and each test as an interval with the verdict that follows from it."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from analyses.publishing.verdicts import Interval, above, below, overall

from .corpus import TRAINING_DOMAIN
from .cost import MEDIAN_RANK, TrainingCost
from .design import CONTROL, DOMAINS, LABELS, Design
from .measures import Runs, edge_lost_by_sliding, gain, own_split, seed_gap

Rule = Callable[[Interval, float, float], str]


@dataclass(frozen=True)
class Test:
    measure: str
    domain: str | None  # None where no text is involved
    seeds: int | None
    interval: Interval
    verdict: str


@dataclass(frozen=True)
class Claim:
    statement: str
    tests: Sequence[Test]  # the first is the one that the summary quotes

    @property
    def verdict(self) -> str:
        is_single = any(test.seeds == 1 for test in self.tests)
        return overall(test.verdict for test in self.tests) + " (single seed)" * is_single


def extrapolation(design: Design) -> list[Claim]:
    claims = [
        Claim("Sinusoidal models do not extrapolate", list(_longer(design, "sinusoidal", below))),
        Claim("ALiBi extrapolates", list(_longer(design, "alibi", above))),
    ]
    if design.seeds("t5"):
        claims.append(Claim("The T5 bias extrapolates", list(_longer(design, "t5", above))))
    if design.seeds("rotary"):
        pairs = (("rotary", "sinusoidal"), ("alibi", "rotary"))
        near = [_test(design, design.sweep(a)[1:2], design.sweep(b)[1:2], above) for a, b in pairs]
        over, under = (list(_versus(design, *pair, design.long_window)) for pair in pairs)
        claims += [
            Claim("Rotary falls between sinusoidal and ALiBi at 2x the length", near),
            Claim(f"Rotary still beats sinusoidal at {design.factor}x", over),
            Claim(f"Rotary still trails ALiBi at {design.factor}x", under),
        ]
    return claims


def slopes(design: Design) -> list[Claim]:
    def versus(candidate: str, baseline: str, rule: Rule = above) -> list[Test]:
        windows = (design.long_window, design.length)
        return [test for window in windows for test in _versus(design, candidate, baseline, window, rule)]

    transfer = [*_versus(design, "alibi", "sinusoidal", design.length), *_longer(design, "alibi", above)]
    transfer.sort(key=lambda test: test.domain == TRAINING_DOMAIN)
    claims = [Claim("The fixed geometric slopes transfer to other text", transfer)]
    if design.seeds("alibi_learned"):
        claims += [
            Claim("Heads need different slopes", versus("alibi", "alibi_one_slope")),
            Claim("Learning the slopes does not help", versus("alibi_learned", "alibi", _no_gain)),
            Claim("A linear penalty beats a concave one", versus("alibi", "alibi_concave")),
            Claim("A linear penalty beats a convex one", versus("alibi", "alibi_convex")),
        ]
    return claims


def cost(costs: Sequence[TrainingCost]) -> list[Claim]:
    short, long = costs[0], costs[-1]
    ratios = sorted(b / a for a, b in zip(short.seconds_per_token, long.seconds_per_token, strict=True))
    memory = long.activation_bytes_per_token / short.activation_bytes_per_token
    intervals = {
        "time": Interval(statistics.median(ratios), ratios[MEDIAN_RANK - 1], ratios[-MEDIAN_RANK], ".2f"),
        "memory": Interval(memory, memory, memory, ".2f"),
    }
    tests = [
        Test(
            f"{what} a token, {long.length} as a multiple of {short.length}", None, None, each, above(each, 1)
        )
        for what, each in intervals.items()
    ]
    return [Claim("Training short is cheaper", tests)]


def early_tokens(design: Design) -> list[Claim]:
    shares = [_early_share(design, domain) for domain in DOMAINS]
    claims = [Claim("ALiBi's gain at longer windows is mostly early-token avoidance", shares)]
    if design.seeds(CONTROL):
        far = Interval.of(own_split(design, CONTROL, TRAINING_DOMAIN).terms.long_range)
        test = Test(f"{LABELS[CONTROL]}: long-range term", TRAINING_DOMAIN, 1, far, above(far))
        claims.append(Claim("Control: ALiBi trained at 4x the length uses distant context", [test]))
    lost = edge_lost_by_sliding(design, "sinusoidal", "alibi")
    seeds = len(design.seeds("alibi"))
    test = Test(f"edge at {design.length} that sliding removes", TRAINING_DOMAIN, seeds, lost, above(lost))
    return [*claims, Claim("Early tokens give ALiBi its edge over sinusoidal at equal length", [test])]


def _early_share(design: Design, domain: str) -> Test:
    """The mean share, within the lowest and highest bound of the seeds' intervals. It needs a gain."""
    seeds = design.seeds("alibi")
    splits = [own_split(design, "alibi", domain, slice(seed, seed + 1)).terms for seed in seeds]
    mean = own_split(design, "alibi", domain).terms
    if any(Interval.of(terms.total).low <= 0 for terms in (mean, *splits)):
        share = Interval.unknown()
    else:
        low, high = (
            min(each.early.share_low for each in splits),
            max(each.early.share_high for each in splits),
        )
        share = Interval(mean.early["share"], low, high, ".0%")
    return Test("share of early-token avoidance", domain, len(seeds), share, above(share, 0.5))


def _longer(design: Design, method: str, rule: Rule) -> Iterator[Test]:
    measure = f"{LABELS[method]} at {design.long_window} over itself at {design.length}"
    for domain in DOMAINS:
        interval = gain(design, design.short(method, domain), design.long(method, domain))
        yield Test(measure, domain, len(design.seeds(method)), interval, rule(interval, 0, 0))


def _versus(design: Design, candidate: str, baseline: str, window: int, rule: Rule = above) -> Iterator[Test]:
    runs = design.short if window == design.length else design.long
    for domain in DOMAINS:
        yield _test(design, runs(candidate, domain), runs(baseline, domain), rule)


def _test(design: Design, candidate: Runs, baseline: Runs, rule: Rule) -> Test:
    own, other = candidate[0], baseline[0]
    seeds = min(len(candidate), len(baseline))
    interval = gain(design, baseline, candidate)
    # One seed's interval covers the text alone, so it must also clear what seeds differ by.
    known = ("alibi", own.method, other.method) if seeds == 1 else ()
    margin = max((seed_gap(design, method, own.domain, own.window) for method in known), default=0)
    measure = f"{LABELS[own.method]} over {LABELS[other.method]} at {own.window}"
    return Test(measure, own.domain, seeds, interval, rule(interval, 0, margin))


def _no_gain(interval: Interval, threshold: float, margin: float) -> str:
    return below(interval, threshold + margin)

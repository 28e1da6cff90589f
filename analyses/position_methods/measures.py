"""The comparisons that the claims rest on. earlytok makes every figure and interval."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations

import earlytok
import h5py
import numpy as np
from numpy.typing import NDArray

from analyses.publishing.verdicts import Interval

from .design import Design, Run

Runs = Sequence[Run]


def compare(design: Design, baseline: Runs, candidate: Runs, more: Runs = ()) -> earlytok.CompareResult:
    """Compares the seeds that both sides have. Models of one seed share their first weights and batches."""
    pairs = zip(baseline, candidate, strict=False)
    runs = [run for pair in pairs for run in pair]
    return _compare(design, *runs, *(run for run in more if run.seed in {each.seed for each in runs}))


@cache
def _compare(design: Design, *runs: Run) -> earlytok.CompareResult:
    return earlytok.compare(*map(design.dump, runs))


def gain(design: Design, baseline: Runs, candidate: Runs) -> Interval:
    return Interval.of(compare(design, baseline, candidate).terms.total)


def own_split(design: Design, method: str, domain: str, seeds: slice = slice(None)) -> earlytok.CompareResult:
    """What a model gains on itself by going from the short window to the long one."""
    short, long = design.short(method, domain)[seeds], design.long(method, domain)[seeds]
    return compare(design, short, long, design.sliding(method, domain))


def seed_gap(design: Design, method: str, domain: str, window: int) -> float:
    """The largest difference in loss between two seeds of a method: what chance alone can do.

    Windows between the short and the long one have a single seed, so the long one stands for them.
    """
    runs = design.short(method, domain) if window == design.length else design.long(method, domain)
    return max((abs(gain(design, [a], [b]).value) for a, b in combinations(runs, 2)), default=0.0)


def edge_lost_by_sliding(design: Design, baseline: str, candidate: str) -> Interval:
    """The candidate's edge in nonoverlapping windows, less its edge in sliding ones.

    For one token that is (A + B') - (A' + B), where a prime marks sliding. So it is the gain between two
    runs of mean losses, and compare gives it an interval.
    """
    dumps = []
    for short, sliding in zip(design.short(baseline), design.sliding(baseline), strict=True):
        other_short, other_sliding = (runs(candidate)[short.seed] for runs in (design.short, design.sliding))
        dumps += [
            _mean_dump(design, "baseline", short, other_sliding),
            _mean_dump(design, "candidate", sliding, other_short),
        ]
    half = Interval.of(earlytok.compare(*dumps).terms.total)
    return Interval(2 * half.value, 2 * half.low, 2 * half.high)


def _mean_dump(design: Design, side: str, first: Run, second: Run) -> earlytok.Dump:
    (nll, doc), (other_nll, _) = _token_losses(design, first), _token_losses(design, second)
    return earlytok.Dump(
        nll=(nll + other_nll) / 2, doc=doc, window=design.length, model=side, seed=first.seed
    )


def _token_losses(design: Design, run: Run) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Each token's loss at its largest context, and its document's number."""
    with h5py.File(design.dump(run)) as file:
        nll, is_first = file["nll"][:].astype(np.float64), file["start"][:] == 0
    is_new = is_first[:, None] | (np.arange(run.window) >= run.window - run.stride)
    rows, columns = np.nonzero(is_new & ~np.isnan(nll))
    return nll[rows, columns], is_first.cumsum()[rows]

"""numpy on paired dumps, where the baseline's window is the horizon and divides the candidate's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .dumps import Windows, in_parallel, open_arrays, validated
from .summary import Answer, Array, bin_starts, jackknife_se, ratio, whole_then_left_out


def by_context(values: Array, window: int) -> Array:
    """Sums of each token's value by the candidate's context."""
    whole = len(values) // window * window
    sums: Array = values[:whole].reshape(-1, window).sum(0)
    sums[: len(values) - whole] += values[whole:]
    return sums


class Pair:
    """Sums by document and by the candidate's context, which settles the baseline's."""

    def __init__(
        self,
        baseline: str,
        candidate: str,
        *more: Callable[[int], Array],
        each_candidate: Callable[[int, Array], None] | None = None,
    ) -> None:
        first, second = Windows(baseline), Windows(candidate)
        self.horizon, self.window = first.window, second.window

        def work(doc: int) -> tuple[Any, ...]:
            a, b = first.losses(doc), second.losses(doc)
            if each_candidate:
                each_candidate(doc, b)
            losses = [a, b, *(source(doc) for source in more)]
            if "token" in first.arrays and "token" in second.arrays:
                ours, theirs = (dump.cells(doc, "token").ravel()[: len(a)] for dump in (first, second))
                if not np.array_equal(ours, theirs):
                    raise ValueError("the runs are not on the same text")
            return len(a), (a @ a, b @ b, a @ b), *(by_context(each, self.window) for each in losses)

        self.tokens, products, *self.sums = in_parallel(work, first.documents)
        self.counts = (self.tokens[:, None] - np.arange(self.window) - 1) // self.window + 1
        self.gains = self.sums[0] - self.sums[1]
        a, b = (sums.sum() / self.tokens.sum() for sums in self.sums[:2])
        aa, bb, ab = products.sum(0) / self.tokens.sum()
        if ab - a * b < 0.3 * np.sqrt((aa - a * a) * (bb - b * b)):
            raise ValueError("the runs are not on the same text")

    def mean(self, sums: Array) -> Answer:
        return ratio(sums.sum(1), self.tokens)

    def answer(self, **terms: Answer) -> Answer:
        gains, counts = (
            np.add.reduceat(x, bin_starts(self.window), axis=1) for x in (self.gains, self.counts)
        )
        return {
            "tokens": self.tokens.sum(),
            "terms": {"total": self.mean(self.gains), **terms},
            "bins": [ratio(*each) for each in zip(gains.T, counts.T, strict=True)],
        }


def measured(baseline: str, candidate: str, sliding: str) -> Answer:
    """The third dump is the candidate at the horizon, with all positions of overlapping windows."""
    extra = Windows(sliding)
    at_baseline: dict[int, float] = {}

    def at_horizon(doc: int) -> Array:
        rows, counts = extra.rows(doc)
        at_baseline[doc] = rows[:: extra.window // extra.stride].sum()
        flat = np.concatenate([rows[0], rows[1:, -extra.stride :].ravel()])
        return flat[: counts[: extra.stride].sum()]

    pair = Pair(baseline, candidate, at_horizon)
    a, b, capped = pair.sums
    capped[:, : pair.horizon] = b[:, : pair.horizon]
    equal = np.array([[at_baseline[doc]] for doc in extra.documents], np.float64)
    return pair.answer(
        model=pair.mean(a.sum(1, keepdims=True) - equal),
        early=pair.mean(equal - capped.sum(1, keepdims=True)),
        long_range=pair.mean(capped - b),
    )


def measured_by_table(baseline: str, candidate: str, table: str) -> Answer:
    """The third dump is the candidate at the horizon and stride 1. Only long_range is then measured."""
    arrays = open_arrays(table)
    doc = arrays["doc"][:]
    edges = np.searchsorted(doc, np.arange(doc[-1] + 2, dtype=doc.dtype))
    pair = Pair(baseline, candidate, lambda i: validated(arrays["nll"][edges[i] : edges[i + 1]]))
    return pair.answer(long_range=pair.mean((pair.sums[2] - pair.sums[1])[:, pair.horizon :]))


def basis(context: Array, degree: int, least: int, most: int, spacing: float) -> Any:
    from scipy.interpolate import BSpline

    low, high = np.log2([least, most])
    knots = np.pad(np.linspace(low, high, max(1, round((high - low) / spacing)) + 1), degree, "edge")
    return BSpline.design_matrix(np.log2(context.clip(least, most)), knots, degree).toarray()


def estimated(baseline: str, candidate: str) -> Answer:
    pair = Pair(baseline, candidate)
    horizon, b = pair.horizon, np.arange(1, pair.window + 1)
    a = (b - 1) % horizon + 1
    m = basis(a, 1, 1, horizon, 2)
    f = (basis(a, 2, 1, horizon, 1) - basis(b, 2, 1, horizon, 1))[:, :-1]
    g = basis(b, 2, horizon, pair.window, 1) * (b > horizon)[:, None]
    design = np.hstack([m, f, g])

    outer = (design[:, :, None] * design[:, None, :]).reshape(len(b), -1)
    normal = whole_then_left_out(pair.counts @ outer).reshape(-1, design.shape[1], design.shape[1])
    fits = np.linalg.solve(normal, whole_then_left_out(pair.gains @ design)[..., None])[..., 0]
    means = fits * whole_then_left_out(pair.counts @ design) / whole_then_left_out(pair.tokens)[:, None]
    parts = np.split(means, [m.shape[1], -g.shape[1]], axis=1)
    model, early, long_range = (
        {"nats": part[0].sum(), "se": jackknife_se(part[1:].sum(1))} for part in parts
    )
    return pair.answer(model=model, early=early, long_range=long_range)


def gate(baseline: str, candidate: str) -> Answer:
    answer = Pair(baseline, candidate).answer()
    return {
        "checks": [{"value": np.expm1(-answer["terms"]["total"]["nats"])}],
        "bins": [{"change": np.expm1(-each["nats"])} for each in answer["bins"]],
    }

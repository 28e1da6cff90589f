"""numpy on a measure. Percentiles come from a histogram of each float's leading bits, as earlytok's do."""

from typing import Any

import numpy as np

from . import summary
from .dumps import Windows, in_parallel
from .summary import Answer, Array, bin_starts

DOCUMENTS_A_TASK = 25
# 32 steps to each doubling from 2^-32 to 2^32, and one for all that is less.
DROPPED_BITS, BELOW_LEAST, STEPS = 18, (127 - 32) * 32 - 1, 64 * 32 + 1


def _percentile(histogram: Array) -> float:
    totals = histogram.cumsum()
    rank = np.ceil(0.99 * totals[-1])
    step = int(np.searchsorted(totals, rank))
    part = 1 - (totals[step] - rank + 0.5) / histogram[step]
    return float(np.ldexp(32 + (step - 1) % 32 + part, (step - 1) // 32 - 37)) if step else 0.0


def curve(path: str) -> Answer:
    dump = Windows(path)
    starts = bin_starts(dump.window)
    first_steps = np.repeat(
        np.arange(len(starts), dtype=np.int32) * STEPS, np.diff(starts, append=dump.window)
    )

    def work(first: int) -> tuple[Any, ...]:
        sums, counts = np.zeros((2, DOCUMENTS_A_TASK, len(starts)))
        histogram = np.zeros(len(starts) * STEPS, np.int64)
        for index, doc in enumerate(dump.documents[first : first + DOCUMENTS_A_TASK]):
            # The losses say which cells count.
            scored, kl = dump.rows(doc)[1], dump.cells(doc, "kl")
            kl.ravel()[scored.sum() :] = 0
            if not (kl.min() >= -0.05 and kl.max() < np.inf):
                raise ValueError("a divergence is negative or not finite")
            sums[index] = np.add.reduceat(kl.sum(0), starts, dtype=np.float64)
            counts[index] = np.add.reduceat(scored, starts)
            steps = kl.view(np.int32) >> DROPPED_BITS
            np.clip(steps, BELOW_LEAST, BELOW_LEAST + STEPS - 1, out=steps)
            steps += first_steps - BELOW_LEAST
            histogram += np.bincount(steps.ravel()[: scored.sum()], minlength=len(histogram))
        return sums, counts, histogram

    *parts, histograms = in_parallel(work, dump.documents[::DOCUMENTS_A_TASK])
    sums, counts = (part.reshape(-1, len(starts))[: len(dump.documents)] for part in parts)
    used = counts.any(0)
    histograms = histograms.sum(0).reshape(-1, STEPS)[used]
    bins = summary.curve(sums[:, used], counts[:, used])["runs"][0]["bins"]
    for each, histogram in zip(bins, histograms, strict=True):
        each.update(mean=each.pop("nll"), within=each.pop("nll_within"), p99=_percentile(histogram))
    whole = summary.ratio(sums.sum(1), counts.sum(1), "mean")
    return {"runs": [{"bins": bins, "p99": _percentile(histograms.sum(0)), **whole}]}

"""numpy on dumps under two tokenizers, where the baseline's window is the horizon."""

from typing import Any

import numpy as np

from .dumps import Windows, in_parallel
from .summary import Answer, Array, ratio

LAST_TOKENS = 256


def _common_prefix(first: Array, second: Array) -> tuple[int, int, int]:
    """From the tokens' lengths: how many of each run's tokens it holds, and its bytes."""
    ends = [np.cumsum(each, dtype=np.int32) for each in (first, second)]
    shortest = min(each[-1] for each in ends)
    last = [each[: each.searchsorted(shortest, "right")][-LAST_TOKENS:] for each in ends]
    shared = np.intersect1d(*last)
    if len(shared) < LAST_TOKENS / 2:
        raise ValueError("the runs are not on the same text")
    a, b = (int(each.searchsorted(shared[-1], "right")) for each in ends)
    return a, b, shared[-1]


def measured(baseline: str, candidate: str, sliding: str) -> Answer:
    """The third dump is the candidate at the horizon, with all positions of overlapping windows."""
    first, second, extra = Windows(baseline), Windows(candidate), Windows(sliding)
    horizon = first.window

    def work(doc: int) -> tuple[Any, ...]:
        a, b = first.losses(doc), second.losses(doc)
        lengths = first.cells(doc, "bytes").ravel()[: len(a)], second.cells(doc, "bytes").ravel()[: len(b)]
        a_count, b_count, size = _common_prefix(*lengths)
        rows, _ = extra.rows(doc)
        at_baseline = rows[:: horizon // extra.stride].ravel()[:b_count]
        at_horizon = np.concatenate([rows[0], rows[1:, -extra.stride :].ravel()])[:b_count]
        for start in range(0, b_count, second.window):
            at_horizon[start : start + horizon] = b[start : min(start + horizon, b_count)]
        return size * np.log(2), a[:a_count].sum(), at_baseline.sum(), at_horizon.sum(), b[:b_count].sum()

    divisors, a, equal, capped, b = in_parallel(work, first.documents)
    terms = {"total": a - b, "model": a - equal, "early": equal - capped, "long_range": capped - b}
    return {"terms": {name: ratio(sums, divisors, "bits_per_byte") for name, sums in terms.items()}}

"""numpy on dumps under two tokenizers, where the baseline's window is the horizon."""

from typing import Any

import numpy as np

from .dumps import Windows, in_parallel
from .summary import Answer, Array, bin_starts, ratio
from .two_runs import by_context

CHECKED_TOKENS = 256


def _shared_ends(first: Array, second: Array) -> Array:
    shared: Array = np.intersect1d(first, second)
    if len(shared) < CHECKED_TOKENS / 2:
        raise ValueError("the runs are not on the same text")
    return shared


def _common_prefix(first: Array, second: Array) -> tuple[int, int, int]:
    """From the tokens' lengths: how many of each run's tokens it holds, and its bytes."""
    if (size := first.sum()) == second.sum():
        _shared_ends(first[:CHECKED_TOKENS].cumsum(), second[:CHECKED_TOKENS].cumsum())
        return len(first), len(second), size
    ends = [np.cumsum(each, dtype=np.int32) for each in (first, second)]
    shortest = min(each[-1] for each in ends)
    shared = _shared_ends(*(each[: each.searchsorted(shortest, "right")][-CHECKED_TOKENS:] for each in ends))
    a, b = (int(each.searchsorted(shared[-1], "right")) for each in ends)
    return a, b, shared[-1]


def _by_bin(values: Array, window: int) -> Array:
    return np.add.reduceat(by_context(values, window), bin_starts(window))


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
        own = [_by_bin(each[:a_count], horizon) for each in (a, lengths[0])]
        own += [_by_bin(each[:b_count], second.window) for each in (b, lengths[1])]
        return size * np.log(2), at_baseline.sum(), at_horizon.sum(), *own

    divisors, equal, capped, a_bins, a_bytes, b_bins, b_bytes = in_parallel(work, first.documents)
    a, b = a_bins.sum(1), b_bins.sum(1)
    rates = [
        losses.sum(0) / sizes.sum(0) / np.log(2) for losses, sizes in ((a_bins, a_bytes), (b_bins, b_bytes))
    ]
    bins = [{"candidate_bits_per_byte": rate} for rate in rates[1]]
    for row, rate in zip(bins, rates[0], strict=False):
        row["baseline_bits_per_byte"] = rate
    terms = {"total": a - b, "model": a - equal, "early": equal - capped, "long_range": capped - b}
    return {
        "terms": {name: ratio(sums, divisors, "bits_per_byte") for name, sums in terms.items()},
        "bins": bins,
    }


def gate(baseline: str, candidate: str) -> Answer:
    dumps = Windows(baseline), Windows(candidate)

    def work(doc: int) -> tuple[Any, ...]:
        losses = [dump.losses(doc) for dump in dumps]
        lengths = [
            dump.cells(doc, "bytes").ravel()[: len(own)] for dump, own in zip(dumps, losses, strict=True)
        ]
        counts = _common_prefix(*lengths)
        return tuple(
            _by_bin(each[side][: counts[side]], dumps[side].window)
            for side in (0, 1)
            for each in (losses, lengths)
        )

    a, a_bytes, b, b_bytes = in_parallel(work, dumps[0].documents)
    changes = b.sum(0) / b_bytes.sum(0) / (a.sum(0) / a_bytes.sum(0)) - 1
    return {"checks": [{"value": b.sum() / a.sum() - 1}], "bins": [{"change": change} for change in changes]}

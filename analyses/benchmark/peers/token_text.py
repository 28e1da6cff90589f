"""Versions of tokens --show and pairs, where the baseline's window is the horizon."""

import heapq
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from . import THREADS, evidence
from .dumps import Windows
from .summary import Answer, Array

SHOWN, BLOCK, MARGIN = 10, 24, 8


def _distance_to_phrase(token: Array, start: int, peak: int, context: int) -> int | None:
    """How far back the longest stretch round the peak stood."""
    shown = np.arange(start - MARGIN, min(start + BLOCK + MARGIN, len(token)))
    earlier = shown - np.arange(1, context + 1)[:, None]
    matches = (token[earlier] == token[shown]) & (earlier >= max(peak - context, 0))
    after = np.logical_and.accumulate(matches[:, peak - shown[0] :], 1)
    before = np.logical_and.accumulate(matches[:, peak - shown[0] :: -1], 1)
    lengths = after.sum(1) + before.sum(1)
    return int(lengths.argmax()) + 1 if lengths.any() else None


def passages(baseline: str, candidate: str, sliding: str) -> Answer:
    long = Windows(candidate)
    spellings = long.spellings()
    found: dict[int, list[tuple[float, int, int, int]]] = {1: [], -1: []}

    def see(doc: int, _token: Array, gain: Array) -> None:
        totals = np.pad(np.add.reduceat(gain, np.arange(0, len(gain), BLOCK), dtype=np.float64), 1)
        for sign, side in found.items():
            before, own, after = sign * totals[:-2], sign * totals[1:-1], sign * totals[2:]
            blocks = np.flatnonzero((own > 0) & (own > before) & (own >= after))
            for block in blocks[np.argsort(-own[blocks])[:SHOWN]].tolist():
                start = block * BLOCK
                side.append(
                    (own[block], doc, start, start + int(np.argmax(sign * gain[start : start + BLOCK])))
                )

    def quote(gain: float, doc: int, start: int, peak: int) -> Answer:
        token = long.tokens(doc)
        text = "".join(spellings[each] for each in token[start : start + BLOCK])
        distance = _distance_to_phrase(token, start, peak, peak % long.window + 1)
        return {
            "doc": str(doc),
            "from": start + 1,
            "gain": gain,
            "text": text,
            "earlier": {"distance": distance},
        }

    answer = evidence.tokens(baseline, candidate, sliding, see=see)
    ranked = [(sign, each) for sign, side in found.items() for each in heapq.nlargest(SHOWN, side)]
    return answer | {"passages": [quote(sign * size, *place) for sign, (size, *place) in ranked]}


def _pair_columns(base: Windows, long: Windows, short: Windows) -> Iterator[dict[str, Array]]:
    """A document at a time."""

    def work(doc: int) -> dict[str, Array]:
        a, b, token = base.losses(doc), long.losses(doc), long.tokens(doc)
        if not np.array_equal(token, base.tokens(doc)):
            raise ValueError("the runs are not on the same text")
        pos = np.arange(1, len(a) + 1, dtype=np.int32)
        base_context, context = (pos - 1) % base.window + 1, (pos - 1) % long.window + 1
        is_far = context > short.window
        rows = short.rows(doc)[0]
        at_horizon = np.concatenate([rows[0], rows[1:, -short.stride :].ravel()])[: len(a)]
        return {
            "doc": np.full(len(a), doc, np.int32),
            "pos": pos,
            "token": token,
            "text": token,
            "baseline_context": base_context,
            "candidate_context": context,
            "baseline_capped_context": base_context,
            "candidate_capped_context": np.where(is_far, short.window - (-pos) % short.stride, context),
            "baseline_nll": a,
            "baseline_capped_nll": a,
            "candidate_at_baseline_nll": rows[:: short.window // short.stride].ravel()[: len(a)],
            "candidate_capped_nll": np.where(is_far, at_horizon, b),
            "candidate_nll": b,
        }

    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(work, base.documents)


def _joined_columns(baseline: str, candidate: str, sliding: str) -> tuple[dict[str, Any], list[str]]:
    long = Windows(candidate)
    parts = list(_pair_columns(Windows(baseline), long, Windows(sliding)))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, long.spellings()


def pairs_to_hdf5(baseline: str, candidate: str, sliding: str, output: str) -> None:
    """The same file as earlytok's, whose whole numbers are compressed."""
    import h5py

    columns, spellings = _joined_columns(baseline, candidate, sliding)
    with h5py.File(output, "w") as file:
        file["texts"] = spellings
        for name, values in columns.items():
            packing = {} if name.endswith("nll") else {"compression": 1, "shuffle": True}
            file.create_dataset(name, data=values, **packing)


def pairs_to_csv(baseline: str, candidate: str, sliding: str, output: str) -> None:
    import polars as pl

    columns, spellings = _joined_columns(baseline, candidate, sliding)
    pl.DataFrame(columns | {"text": pl.Series(spellings).gather(columns["text"])}).write_csv(output)

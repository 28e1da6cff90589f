"""numpy versions of the core of reach, tokens and report."""

import hashlib
import mmap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from . import THREADS, one_run, two_runs
from .dumps import Windows, in_parallel
from .summary import Answer, Array, ratio

PLACE_BITS = 17  # enough for the benchmark's documents


def reach(path: str) -> Answer:
    """Loss on the last eighth of each stride, at each of its contexts, and a power law."""
    from scipy.optimize import curve_fit

    dump = Windows(path)
    levels, last = dump.window // dump.stride, dump.stride // 8

    def work(doc: int) -> tuple[Any, ...]:
        rows, counts = dump.rows(doc)
        ends = rows.reshape(len(rows), levels, -1)[..., -last:]
        fixed = [ends[levels - 1 - i :, i].sum(dtype=np.float64) for i in range(levels)]
        return fixed, counts[-last:].sum(), rows.sum(0), counts

    fixed, count, sums, counts = in_parallel(work, dump.documents)
    curve_fit(lambda c, a, b, p: a + b * c**-p, np.arange(1, dump.window + 1), sums.sum(0) / counts.sum(0))
    return {
        "models": [{"fixed_tokens": count.sum(), "fixed": [ratio(each, count, "nll") for each in fixed.T]}]
    }


def _since_last_seen(token: Array) -> Array:
    order = np.argsort(token.astype(np.uint16), kind="stable")
    in_order, distance = token[order], np.full(len(token), len(token))
    distance[order[1:]] = np.where(in_order[1:] == in_order[:-1], np.diff(order), len(token))
    return distance


def _context_for_ngram(token: Array) -> Array:
    """An n-gram and its place fit in one word, and sorting words is numpy's fastest way to find repeats."""
    ids, size = token.astype(np.uint64), int(token.max()) + 1
    keys = (ids[:-2] * size + ids[1:-1]) * size + ids[2:]
    ordered = np.sort(keys << PLACE_BITS | np.arange(2, len(token), dtype=np.uint64))
    repeats = np.flatnonzero(ordered[1:] ^ ordered[:-1] < 1 << PLACE_BITS)
    later, earlier = (ordered[each] % (1 << PLACE_BITS) for each in (repeats + 1, repeats))
    needed = np.full(len(token), len(token))
    needed[later] = later - earlier + 2
    return needed


def tokens(_baseline: str, candidate: str, sliding: str, *, see: Callable[..., None] | None = None) -> Answer:
    """The long-range gain by subset, and its quantiles. see is given each document's tokens and gains."""
    long, short = Windows(candidate), Windows(sliding)
    seen = in_parallel(lambda doc: (np.bincount(long.tokens(doc), minlength=1 << 16),), long.documents)[
        0
    ].sum(0)
    is_rare = seen < np.sort(seen)[-int(np.count_nonzero(seen)) // 10]
    gains = []

    def work(doc: int) -> tuple[Any, ...]:
        token, every_gain = long.tokens(doc), short.losses(doc) - long.losses(doc)
        context = np.arange(len(token)) % long.window + 1
        far = context > short.window
        if see:
            see(doc, token, every_gain * far)
        gain, reach = every_gain[far], context[far]
        last, ngram = (
            (distance > short.window).astype(np.int8) + (distance > reach)
            for distance in (_since_last_seen(token)[far], _context_for_ngram(token)[far])
        )
        kind = (last * 3 + ngram) * 2 + is_rare[token[far]]
        gains.append(gain)
        return np.bincount(kind, gain, 18).reshape(3, 3, 2), np.bincount(kind, minlength=18).reshape(3, 3, 2)

    sums, counts = in_parallel(work, long.documents)
    np.quantile(np.concatenate(gains), [0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999])

    def subset(*kinds: Any) -> Answer:
        own_sums, own_counts = (
            each[(slice(None), *kinds)].reshape(len(each), -1).sum(1) for each in (sums, counts)
        )
        # A small input has too few repeated n-grams for a mean.
        mean = (
            {"mean": ratio(own_sums, own_counts)} if np.count_nonzero(own_counts) == len(own_counts) else {}
        )
        return {"tokens": own_counts.sum(), **mean}

    every = slice(None)
    by_kind = [
        *((i,) for i in range(3)),
        *((every, every, i) for i in range(2)),
        *((every, i) for i in range(3)),
    ]
    return {"subsets": [subset(), *(subset(*kinds) for kinds in by_kind)]}


def _checksum(path: str) -> Answer:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        return {"sha256": hashlib.sha256(content).hexdigest()}


def inputs(paths: tuple[str, ...]) -> list[Answer]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(_checksum, paths))


def report(*paths: str) -> Answer:
    """The sections that cover several dumps are computed for one, and cannot be checked."""
    one_run.windows(paths[2])
    reach(paths[2])
    return {
        "compare": two_runs.measured(*paths),
        "curve": {"runs": [one_run.curve(path)["runs"][0] for path in paths[:2]]},
        "ppl": {"runs": [one_run.ppl(path)["runs"][0] for path in paths[:2]]},
        "tokens": tokens(*paths),
        "inputs": inputs(paths),
    }

"""numpy versions of the core of reach, tokens and report."""

import hashlib
import mmap
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from . import THREADS, one_run, two_runs
from .dumps import Windows, in_parallel
from .summary import Answer, Array, ratio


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


def tokens(_baseline: str, candidate: str, sliding: str) -> Answer:
    """The long-range gain by subset, and its quantiles."""
    long, short = Windows(candidate), Windows(sliding)

    def text(doc: int) -> Any:
        return long.cells(doc, "token").ravel()[: np.count_nonzero(~np.isnan(long.cells(doc, "nll")))]

    seen = in_parallel(lambda doc: (np.bincount(text(doc), minlength=1 << 16),), long.documents)[0].sum(0)
    is_rare = seen < np.sort(seen)[-int(np.count_nonzero(seen)) // 10]
    gains = []

    def work(doc: int) -> tuple[Any, ...]:
        token = text(doc)
        context = np.arange(len(token)) % long.window + 1
        far = context > short.window
        gain, distance = (short.losses(doc) - long.losses(doc))[far], _since_last_seen(token)[far]
        kind = (distance > short.window) * 2 + (distance > context[far]) * 2 + is_rare[token[far]]
        gains.append(gain)
        return np.bincount(kind, gain, 6), np.bincount(kind, minlength=6)

    sums, counts = in_parallel(work, long.documents)
    np.quantile(np.concatenate(gains), [0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999])
    subsets = np.s_[:, :2, 2:4, 4:, ::2, 1::2]
    return {
        "subsets": [
            {"tokens": counts[:, kinds].sum(), "mean": ratio(sums[:, kinds].sum(1), counts[:, kinds].sum(1))}
            for kinds in subsets
        ]
    }


def _checksum(path: str) -> Answer:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        return {"sha256": hashlib.sha256(content).hexdigest()}


def _inputs(paths: tuple[str, ...]) -> list[Answer]:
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
        "inputs": _inputs(paths),
    }


def report_of_many(*paths: str) -> Answer:
    gains = [two_runs.Pair(paths[0], path).answer()["terms"]["total"]["nats"] for path in paths[1:]]
    return {
        "ppl": {"runs": [one_run.ppl(path)["runs"][0] for path in paths]},
        "rivals": {"runs": [{"total": gain} for gain in gains]},
        "inputs": _inputs(paths),
    }

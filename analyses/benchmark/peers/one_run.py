"""numpy on one dump."""

import os
from typing import Any

import numpy as np

from . import summary
from .dumps import Windows, in_parallel, open_arrays, unpadded, validated
from .summary import Answer, Array, bin_starts

BLOCK = 1 << 18


def _binned(rows: Array, counts: Array) -> tuple[Array, Array]:
    starts = bin_starts(min(rows.shape[1], int(np.count_nonzero(counts))))
    return np.add.reduceat(rows.sum(0), starts, dtype=np.float64), np.add.reduceat(counts, starts)


def curve(path: str) -> Answer:
    dump = Windows(path)
    return summary.curve(*in_parallel(lambda doc: _binned(*dump.rows(doc)), dump.documents))


def curve_of_shards(folder: str) -> Answer:
    import h5py

    def work(name: str) -> tuple[Array, Array]:
        with h5py.File(os.path.join(folder, name)) as file:
            return _binned(*unpadded(file["nll"][:]))

    return summary.curve(*in_parallel(work, os.listdir(folder)))


def curve_of_stream(path: str) -> Answer:
    nll = open_arrays(path)["nll"]
    step, last = BLOCK // nll.shape[1], len(nll) - 1

    def work(first: int) -> tuple[Array, Array]:
        if first == last:
            rows, counts = unpadded(nll[last:])
        else:
            rows = validated(nll[first : min(first + step, last)])
            counts = np.full(rows.shape[1], len(rows))
        return rows.sum(0), counts

    sums, counts = (part.sum(0) for part in in_parallel(work, [*range(0, last, step), last]))
    return summary.curve(*(part[None] for part in _binned(sums[None], counts)))


def curve_of_short_documents(path: str) -> Answer:
    """A document a row."""
    nll = open_arrays(path)["nll"]
    step, starts = BLOCK // nll.shape[1], bin_starts(nll.shape[1])
    member = np.eye(len(starts), dtype=np.float32).repeat(np.diff(starts, append=nll.shape[1]), axis=0)
    sums = np.concatenate([validated(nll[i : i + step]) @ member for i in range(0, len(nll), step)])
    return summary.curve(sums.astype(np.float64), np.broadcast_to(member.sum(0, np.float64), sums.shape))


def curve_of_table(path: str) -> Answer:
    arrays = open_arrays(path)
    documents, bins = int(arrays["doc"][-1]) + 1, 32

    def work(first: int) -> tuple[Array, Array]:
        doc, context, nll = (arrays[name][first : first + BLOCK] for name in ("doc", "context", "nll"))
        cell = doc * bins + np.frexp((context - 1).astype(np.float32))[1]
        starts = np.append(0, np.flatnonzero(cell[1:] != cell[:-1]) + 1)
        parts = np.add.reduceat(validated(nll), starts), np.diff(starts, append=len(cell))
        sums, counts = (np.bincount(cell[starts], part, documents * bins) for part in parts)
        return sums, counts

    sums, counts = (
        part.sum(0).reshape(-1, bins) for part in in_parallel(work, range(0, len(arrays["nll"]), BLOCK))
    )
    used = counts.any(0)
    return summary.curve(sums[:, used], counts[:, used])


def ppl(path: str) -> Answer:
    dump = Windows(path)
    return summary.ppl(*in_parallel(lambda doc: tuple(part.sum() for part in dump.rows(doc)), dump.documents))


def check(path: str) -> Answer:
    dump = Windows(path)
    (counts,) = in_parallel(lambda doc: (dump.rows(doc)[1].sum(),), dump.documents)
    return {"runs": [{"scored": counts.sum(), "documents": len(counts), "window": dump.window}]}


def ppl_of_logits(path: str) -> Answer:
    window, vocabulary, chunks = np.fromfile(path, np.int32, 3, offset=8).tolist()
    tokens = np.fromfile(path, np.int32, chunks * window, offset=20).reshape(chunks, window)
    row = np.dtype([("scale", "f4"), ("least", "f4"), ("levels", "u2", vocabulary)])
    rows = np.memmap(path, row, "r", 20 + tokens.nbytes)
    levels = rows["levels"][np.arange(len(rows)), tokens[:, window // 2 + 1 :].ravel()]
    logprob = rows["scale"].astype(np.float64) * levels + rows["least"]
    return {"runs": [{"tokens": len(rows), "nll": -logprob.mean()}]}


def _spans(dump: Windows) -> list[int]:
    """In strides: each power of two from twice the stride up to the window."""
    return [1 << i for i in range(1, (dump.window // dump.stride).bit_length())]


def window_sums(dump: Windows, rows: Array, counts: Array) -> tuple[Any, ...]:
    cells = (rows.reshape(-1, dump.stride) @ np.ones(dump.stride, np.float32)).reshape(len(rows), -1)
    apart = [cells[::span, :span].sum(dtype=np.float64) for span in _spans(dump)]
    sliding = [cells[0, :span].sum() + cells[1:, span - 1].sum(dtype=np.float64) for span in _spans(dump)]
    return apart, sliding, counts[: dump.stride].sum()


def window_rows(dump: Windows, apart: Array, sliding: Array, counts: Array) -> list[Answer]:
    return [
        {
            "window": span * dump.stride,
            "nonoverlapping": {"ppl": np.exp(apart[:, i].sum() / counts.sum())},
            "sliding": {"ppl": np.exp(sliding[:, i].sum() / counts.sum())},
            "curse": summary.ratio(apart[:, i] - sliding[:, i], counts),
        }
        for i, span in enumerate(_spans(dump))
    ]


def windows(path: str) -> Answer:
    """From all positions of overlapping windows."""
    dump = Windows(path)
    sums = in_parallel(lambda doc: window_sums(dump, *dump.rows(doc)), dump.documents)
    return {"models": [{"windows": [{}, *window_rows(dump, *sums)]}]}

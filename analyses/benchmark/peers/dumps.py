"""Window dumps for the numpy peers: a document at a time, which stays in cache, on two threads."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from . import THREADS
from .summary import Array

T = TypeVar("T")


def open_arrays(path: str) -> Mapping[str, Any]:
    if path.endswith(".npy"):
        return {"nll": np.load(path, mmap_mode="r")}
    if path.endswith(".npz"):
        return dict(np.load(path))
    if path.endswith(".safetensors"):
        from safetensors import safe_open

        file = safe_open(path, "numpy")
        return {"nll": file.get_slice("nll"), **{name: file.get_tensor(name) for name in ("doc", "start")}}
    import h5py

    return dict(h5py.File(path, rdcc_nbytes=16 << 20))


def in_parallel(work: Callable[[T], tuple[Any, ...]], items: Iterable[T]) -> list[Array]:
    """Stacks each of the things that work returns."""
    with ThreadPoolExecutor(THREADS) as pool:
        return [np.array(part, np.float64) for part in zip(*pool.map(work, items), strict=True)]


def validated(rows: Array) -> Array:
    if not (rows.min() >= -0.001 and rows.max() < 9999):
        raise ValueError("a loss is negative, NaN or a sentinel")
    return rows


def unpadded(rows: Array, tail: int = 1) -> tuple[Array, Array]:
    """The rows with 0 for the NaN in the last few, and the count of scores in each column."""
    rows = np.require(rows, np.float32, "W")
    padding = np.isnan(rows[-tail:])
    rows[-tail:][padding] = 0
    return validated(rows), len(rows) - padding.sum(0)


class Windows:
    def __init__(self, path: str) -> None:
        self.arrays = open_arrays(path)
        self.nll = self.arrays["nll"]
        self.window = self.nll[0:1].shape[1]
        self.stride = int(self.arrays["start"][1]) or self.window
        doc = self.arrays["doc"][:]
        edges = np.concatenate([[0], np.flatnonzero(doc[1:] != doc[:-1]) + 1, [len(doc)]])
        by_id = np.argsort(doc[edges[:-1]])
        self.firsts, self.ends = edges[by_id].tolist(), edges[by_id + 1].tolist()
        self.documents = range(len(by_id))

    def cells(self, doc: int, field: str) -> Any:
        return self.arrays[field][self.firsts[doc] : self.ends[doc]]

    def rows(self, doc: int) -> tuple[Array, Array]:
        return unpadded(self.cells(doc, "nll"), max(1, self.window // self.stride))

    def tokens(self, doc: int) -> Array:
        """Of a dump whose windows do not overlap."""
        padding = np.count_nonzero(np.isnan(self.nll[self.ends[doc] - 1]))
        cells: Array = self.cells(doc, "token").ravel()
        return cells[: len(cells) - padding]

    def spellings(self) -> list[str]:
        """By id, from a table that has every id and no escapes."""
        lines = self.arrays["earlytok_spellings"][:].tobytes().decode().splitlines()
        return [line.partition("\t")[2] for line in lines]

    def losses(self, doc: int) -> Array:
        return self.at_largest(*self.rows(doc))

    def at_largest(self, rows: Array, counts: Array) -> Array:
        """Each token's loss at its largest context."""
        if self.stride == self.window:
            return rows.ravel()[: counts.sum()]
        flat = np.concatenate([rows[0], rows[1:, -self.stride :].ravel()])
        return flat[: counts[: self.stride].sum()]

"""Made-up losses that behave like a model's: they fall with context, and two models' correlate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]

SEED = 0
POOL = 4_194_301  # a prime, so that the pool's period falls on no window or document
BLOCK = 1 << 22
VOCABULARY = 50_000
FEWEST_DOCUMENTS = 6


@dataclass(frozen=True)
class Run:
    """One model's pass over a text, whose documents all have one length."""

    documents: int
    length: int
    window: int = 2048
    stride: int = 0  # 0 for nonoverlapping
    model: int = 1

    @property
    def step(self) -> int:
        return self.stride or self.window

    @property
    def tokens(self) -> int:
        return self.documents * self.length

    @property
    def rows(self) -> int:
        return self.documents * -(-self.length // self.step)

    def scaled(self, scale: float) -> "Run":
        """Has fewer documents and, once they are few, shorter ones."""
        documents = max(round(self.documents * scale), min(self.documents, FEWEST_DOCUMENTS))
        length = max(round(self.tokens * scale / documents), min(self.length, 10_000))
        length = min(length, self.length)
        return replace(self, documents=documents, length=length, window=min(self.window, length))


@lru_cache(maxsize=2)
def _pools(model: int, size: int) -> Columns:
    """For each token: its id, its loss with endless context, and how much it needs context."""
    text, own = np.random.default_rng(SEED), np.random.default_rng([SEED, model + 1])
    level = (2.5 * text.standard_exponential(POOL, np.float32) + 0.01) * (
        0.7 + own.random(POOL, np.float32) / 2
    )
    pools = {
        "level": level,
        "need": level * (3 * text.random(POOL, np.float32) - 0.5),
        "token": (VOCABULARY ** text.random(POOL, np.float32)).astype(np.int32),
    }
    return {name: np.resize(pool, POOL + size) for name, pool in pools.items()}


def _stretches(run: Run, first: NDArray[Any], context: NDArray[Any], doc: NDArray[Any]) -> Columns:
    """A row of scores for each stretch that follows position first of a document."""
    pools, at = _pools(run.model, len(context)), (doc * run.length + first) % POOL
    level, nll, token = (sliding_window_view(pool, len(context))[at] for pool in pools.values())
    nll *= context.astype(np.float32) ** -0.5
    nll += level
    nll += (doc % 7 / 20).astype(np.float32)[:, None]
    return {"nll": nll, "token": token}


def windows(run: Run) -> Iterator[Columns]:
    """Blocks of the window layout, with all positions kept and NaN past a document's end."""
    context = np.arange(1, run.window + 1)
    count = max(1, BLOCK // run.window)
    for first in range(0, run.rows, count):
        doc, index = np.divmod(np.arange(first, min(first + count, run.rows)), run.rows // run.documents)
        start = index * run.step
        block = _stretches(run, start, context, doc)
        short = start + run.window > run.length
        block["nll"][short] = np.where(start[short, None] + context > run.length, np.nan, block["nll"][short])
        yield {"doc": doc, "start": start, **block}


def table(run: Run) -> Iterator[Columns]:
    """Blocks of whole documents in the table layout: each token once, at its largest context."""
    pos = np.arange(1, run.length + 1, dtype=np.int32)
    context = pos + np.minimum((run.window - pos) // run.step, 0) * run.step
    count = max(1, BLOCK // run.length)
    for first in range(0, run.documents, count):
        doc = np.arange(first, min(first + count, run.documents))
        yield {
            "doc": doc.astype(np.int32).repeat(run.length),
            "pos": np.tile(pos, len(doc)),
            "context": np.tile(context, len(doc)),
            **{name: cells.ravel() for name, cells in _stretches(run, 0 * doc, context, doc).items()},
        }

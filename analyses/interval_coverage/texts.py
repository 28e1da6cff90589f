"""Texts drawn from the documents of real dumps, and the population that each way of drawing stands for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import earlytok
import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

WHOLE = 1 << 30
ONE_WINDOW_IN = 9
CELL_FIELDS = ("nll", "token", "bytes")
LONGEST_WINDOW = 512


class Excerpt(NamedTuple):
    """`length` tokens of a source document, from its token `first`."""

    source: int
    length: int = WHOLE
    first: int = 0


Document = Sequence[Excerpt]
Text = Sequence[Document]
Rows = dict[str, NDArray[Any]]


class Run:
    """A dump in the window layout, held by document."""

    def __init__(self, path: Path) -> None:
        with h5py.File(path) as file:
            self.keys = {key: file.attrs[key] for key in ("window", "stride", "train_length")}
            names, start = file["doc"].asstr()[:], file["start"][:]
            cells = {field: file[field][:] for field in CELL_FIELDS}
        self.documents = [
            {"start": start[names == name], **{field: rows[names == name] for field, rows in cells.items()}}
            for name in sorted(set(names))
        ]

    def sizes(self) -> NDArray[np.int64]:
        return np.array([np.isfinite(document["nll"]).sum() for document in self.documents])

    def rows(self, text: Text, offsets: Sequence[int] | None = None) -> Rows:
        """The windows of that text. With an offset for each document, one in nine from there on."""
        parts = []
        for doc, excerpts in enumerate(text):
            cuts = [_cut(self.documents[excerpt.source], excerpt) for excerpt in excerpts]
            rows = cuts[0] if len(cuts) == 1 else _splice(cuts, excerpts)
            kept = slice(None) if offsets is None else slice(offsets[doc], None, ONE_WINDOW_IN)
            rows = rows | {"doc": np.full(len(rows["start"]), doc)}
            parts.append({field: column[kept] for field, column in rows.items()})
        return {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}

    def dump(self, rows: Rows, worse_by: ArrayLike = 0, **keys: Any) -> earlytok.Dump:
        columns = rows | {"nll": rows["nll"] + np.asarray(worse_by, np.float32)} if np.any(worse_by) else rows
        return earlytok.Dump(columns, **{key: int(value) for key, value in self.keys.items()}, **keys)

    def on(
        self, text: Text, sampler: np.random.Generator | None = None, worse_by: ArrayLike = 0, **keys: Any
    ) -> earlytok.Dump:
        """With a sampler, a sample from a random offset in each document."""
        offsets = sampler.integers(ONE_WINDOW_IN, size=len(text)).tolist() if sampler else None
        return self.dump(self.rows(text, offsets), worse_by, **keys)


class Table:
    """A dump that scores each token once, in any layout, held by document as a column of losses."""

    def __init__(self, path: Path, window: int, stride: int) -> None:
        self.keys = {"window": window, "stride": stride}
        with h5py.File(path) as file:
            doc, losses = file["doc"][:], file["nll"][:] if "nll" in file else -file["logprob"][:]
        by_document = (losses[doc == name].ravel() for name in np.unique(doc))
        self.documents = [each[np.isfinite(each)] for each in by_document]

    def sizes(self) -> NDArray[np.int64]:
        return np.array([len(document) for document in self.documents])

    def rows(self, text: Text) -> Rows:
        """Every excerpt starts with a window of the longest run, so the protocol still gives the contexts.

        Only a sliding run differs, where a document opens inside its source, so it has no scores there.
        """
        window, stride = self.keys["window"], self.keys["stride"]
        parts = []
        for doc, excerpts in enumerate(text):
            nll = np.concatenate(
                [self.documents[source][first:][:length] for source, length, first in excerpts]
            )
            pos = np.arange(1, len(nll) + 1, dtype=np.int32)
            context = pos + stride * np.minimum((window - pos) // stride, 0)
            skipped = window if excerpts[0].first and stride < window else 0
            columns = {"doc": np.full_like(pos, doc), "pos": pos, "context": context, "nll": nll}
            parts.append({field: column[skipped:] for field, column in columns.items()})
        return {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}

    def dump(self, rows: Rows, **keys: Any) -> earlytok.Dump:
        return earlytok.Dump(rows, **self.keys, **keys)


def _cut(rows: Rows, excerpt: Excerpt) -> Rows:
    """The windows that overlap an excerpt, with starts counted from it and no scores outside it."""
    if excerpt.length == WHOLE:
        return rows
    start, width = rows["start"] - excerpt.first, rows["nll"].shape[1]
    overlaps = (-width < start) & (start < excerpt.length)
    kept = {field: column[overlaps] for field, column in (rows | {"start": start}).items()}
    place = kept["start"][:, None] + np.arange(width)
    kept["nll"][(place < 0) | (place >= excerpt.length)] = np.nan
    return kept


def _splice(cuts: Sequence[Rows], excerpts: Document) -> Rows:
    """A window across a seam takes its cells from both sides, so that sliding windows go on sliding."""
    offsets = np.cumsum([0, *(excerpt.length for excerpt in excerpts[:-1])])
    starts = np.concatenate([cut["start"] + offset for cut, offset in zip(cuts, offsets, strict=True)])
    start, window_of = np.unique(starts, return_inverse=True)
    cells = {field: np.concatenate([cut[field] for cut in cuts]) for field in CELL_FIELDS}
    row, cell = np.nonzero(np.isfinite(cells["nll"]))
    joined = {"start": start}
    for field, column in cells.items():
        joined[field] = np.full((len(start), column.shape[1]), np.nan if field == "nll" else 0, column.dtype)
        joined[field][window_of[row], cell] = column[row, cell]
    return {field: column[start >= 0] for field, column in joined.items()}


@dataclass(frozen=True)
class Regime:
    """A way to draw a text. The population has every document in each role, in the roles' proportions."""

    name: str
    draw: Callable[[np.random.Generator], Text]
    population: Text
    has_small_total: bool = False


def some_documents(count: int, sources: int, name: str = "", has_small_total: bool = False) -> Regime:
    def draw(random: np.random.Generator) -> Text:
        return [[Excerpt(source)] for source in random.integers(sources, size=count)]

    population = [[Excerpt(source)] for source in range(sources)]
    return Regime(name or f"{count} docs", draw, population, has_small_total)


def one_long_among_twenty(name: str, long_sources: Sequence[int], others_length: int) -> Regime:
    def text_of(long: Sequence[int], short: Sequence[int]) -> Text:
        return [[Excerpt(source)] for source in long] + [[Excerpt(source, others_length)] for source in short]

    def draw(random: np.random.Generator) -> Text:
        first, *others = random.choice(long_sources, size=20)
        return text_of([first], others)

    return Regime(name, draw, text_of(long_sources, list(long_sources) * 19))


def one_document(sizes: NDArray[np.int64], articles: int = 16, length: int = 2048) -> Regime:
    """Articles joined end to end, as WikiText's are, so that neighbouring blocks are alike.

    Each is taken from its second window on, where a sliding run gives every token a long context.
    """
    sources = np.flatnonzero(sizes >= LONGEST_WINDOW + length).tolist()

    def joined(chosen: Sequence[int]) -> Text:
        return [[Excerpt(source, length, LONGEST_WINDOW) for source in chosen]]

    return Regime(
        "1 doc", lambda random: joined(random.choice(sources, size=articles).tolist()), joined(sources)
    )


def regimes(sizes: NDArray[np.int64]) -> dict[str, Regime]:
    sources, long = len(sizes), np.flatnonzero(sizes > 5000).tolist()
    each = [
        some_documents(40, sources),
        some_documents(20, sources),
        one_long_among_twenty("20, one has 36%", long, 512),
        one_long_among_twenty("20, one has 53%", long, 256),
        *(some_documents(count, sources) for count in (4, 3, 2)),
        one_document(sizes),
        some_documents(20, sources, "20, total near 0", has_small_total=True),
    ]
    return {regime.name: regime for regime in each}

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


class Excerpt(NamedTuple):
    """The first `length` tokens of a source document, placed at `offset` in document `doc` of a text."""

    source: int
    doc: int
    length: int = WHOLE
    offset: int = 0


Text = Sequence[Excerpt]


class Run:
    """A dump in the window layout, held by document."""

    def __init__(self, path: Path) -> None:
        with h5py.File(path) as file:
            self.keys = {key: file.attrs[key] for key in ("window", "stride", "train_length")}
            names, start = file["doc"].asstr()[:], file["start"][:]
            cells = {field: file[field][:] for field in ("nll", "token", "bytes")}
        self.documents = [
            {"start": start[names == name], **{field: rows[names == name] for field, rows in cells.items()}}
            for name in sorted(set(names))
        ]

    def sizes(self) -> NDArray[np.int64]:
        return np.array([np.isfinite(document["nll"]).sum() for document in self.documents])

    def on(
        self, text: Text, sampler: np.random.Generator | None = None, worse_by: ArrayLike = 0, **keys: Any
    ) -> earlytok.Dump:
        """The run on that text. With a sampler, one window in nine from a random offset in each excerpt."""
        parts = []
        for excerpt in text:
            rows = (
                slice(None)
                if sampler is None
                else slice(sampler.integers(ONE_WINDOW_IN), None, ONE_WINDOW_IN)
            )
            parts.append(
                _place(
                    {field: column[rows] for field, column in self.documents[excerpt.source].items()}, excerpt
                )
            )
        columns = {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}
        columns["nll"] += np.asarray(worse_by, np.float32)
        return earlytok.Dump(columns, **{key: int(value) for key, value in self.keys.items()}, **keys)


def _place(rows: dict[str, NDArray[Any]], excerpt: Excerpt) -> dict[str, NDArray[Any]]:
    kept = {field: column[rows["start"] < excerpt.length] for field, column in rows.items()}
    is_cut_off = kept["start"][:, None] + np.arange(kept["nll"].shape[1]) >= excerpt.length
    kept["nll"][is_cut_off] = np.nan
    return kept | {"start": kept["start"] + excerpt.offset, "doc": np.full(len(kept["start"]), excerpt.doc)}


@dataclass(frozen=True)
class Regime:
    """A way to draw a text. The population has every document in each role, in the roles' proportions."""

    name: str
    draw: Callable[[np.random.Generator], Text]
    population: Text
    has_small_total: bool = False


def some_documents(count: int, sources: int, name: str = "", has_small_total: bool = False) -> Regime:
    def draw(random: np.random.Generator) -> Text:
        return [Excerpt(source, doc) for doc, source in enumerate(random.integers(sources, size=count))]

    population = [Excerpt(source, source) for source in range(sources)]
    return Regime(name or f"{count} docs", draw, population, has_small_total)


def one_long_among_twenty(name: str, long_sources: Sequence[int], others_length: int) -> Regime:
    def text_of(long: Sequence[int], short: Sequence[int]) -> Text:
        roles = [(source, WHOLE) for source in long] + [(source, others_length) for source in short]
        return [Excerpt(source, doc, length) for doc, (source, length) in enumerate(roles)]

    def draw(random: np.random.Generator) -> Text:
        first, *others = random.choice(long_sources, size=20)
        return text_of([first], others)

    return Regime(name, draw, text_of(long_sources, list(long_sources) * 19))


def one_document(sources: int, articles: int = 16, length: int = 2048) -> Regime:
    """Articles joined end to end, as WikiText's are, so that neighbouring blocks are alike."""

    def joined(chosen: Sequence[int]) -> Text:
        return [Excerpt(source, 0, length, index * length) for index, source in enumerate(chosen)]

    return Regime(
        "1 doc",
        lambda random: joined(random.integers(sources, size=articles).tolist()),
        joined(range(sources)),
    )


def regimes(sizes: NDArray[np.int64]) -> list[Regime]:
    sources, long = len(sizes), np.flatnonzero(sizes > 5000).tolist()
    return [
        some_documents(40, sources),
        some_documents(20, sources),
        one_long_among_twenty("20, one has 36%", long, 512),
        one_long_among_twenty("20, one has 53%", long, 256),
        *(some_documents(count, sources) for count in (4, 3, 2)),
        one_document(sources),
        some_documents(20, sources, "20, total near 0", has_small_total=True),
    ]

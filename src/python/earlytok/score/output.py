"""Lays the losses of windows out as a dump."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlytok.writer import Writer

from .texts import Document
from .windows import Windows, kept, slices

CELLS_A_BATCH = 1 << 18
# Below this share of real cells, rows of one width cost more than a table's extra columns.
LEAST_FILL = 0.25


@dataclass(frozen=True)
class Scores:
    """Window i's kept losses begin at losses[firsts[i]]."""

    windows: Windows
    firsts: NDArray[np.int64]
    losses: NDArray[np.float32]

    @classmethod
    def end_to_end(cls, windows: Windows, losses: NDArray[np.float32]) -> "Scores":
        return cls(windows, kept(windows).cumsum() - kept(windows), losses)

    def __getitem__(self, chosen: slice | NDArray[np.bool_]) -> "Scores":
        return Scores(self.windows[chosen], self.firsts[chosen], self.losses)


def row_width(windows: Windows) -> int | None:
    """The width of the window layout, or None where a table suits the windows better."""
    width = int(windows["length"].max())
    return None if windows["skip"].any() or windows["length"].mean() < LEAST_FILL * width else width


def write_dump(
    path: Path,
    documents: Sequence[Document],
    parts: Iterable[Scores],
    width: int | None,
    metadata: Mapping[str, object],
) -> None:
    with Writer(path) as writer:
        writer.set(**metadata)
        for scores in parts:
            cells = kept(scores.windows) if width is None else np.full(len(scores.windows), width)
            for batch in slices(cells, CELLS_A_BATCH):
                writer.append(**_fields(documents, scores[batch], width))


def _fields(documents: Sequence[Document], scores: Scores, width: int | None) -> dict[str, NDArray[Any]]:
    windows, counts = scores.windows, kept(scores.windows)
    owners = [documents[doc] for doc in windows["doc"]]
    spans = [slice(start + skip + 1, start + length + 1) for _, start, length, skip in windows.tolist()]
    rows = {"doc": np.array([owner.name for owner in owners], object)}
    if owners[0].group is not None:
        rows["group"] = np.array([owner.group for owner in owners], object)
    columns = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    cells: dict[str, NDArray[Any]] = {
        "nll": scores.losses[np.repeat(scores.firsts, counts) + columns],
        "token": np.concatenate([owner.ids[span] for owner, span in zip(owners, spans, strict=True)]),
    }
    sizes = [owner.sizes[span] for owner, span in zip(owners, spans, strict=True) if owner.sizes is not None]
    if sizes:
        cells["bytes"] = np.concatenate(sizes)
    if width is None:
        context = np.repeat(windows["skip"], counts) + columns + 1
        places = {"pos": np.repeat(windows["start"], counts) + context, "context": context.astype(np.int32)}
        return {name: np.repeat(values, counts) for name, values in rows.items()} | places | cells
    is_real = np.arange(width) < counts[:, None]
    for name, values in cells.items():
        rows[name] = np.full(is_real.shape, np.nan if name == "nll" else 0, values.dtype)
        rows[name][is_real] = values
    return rows | {"start": windows["start"]}

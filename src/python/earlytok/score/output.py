"""Lays the scores of windows out as a dump."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlytok.writer import Writer

from .backend import Scores
from .corpus import Corpus
from .texts import Document
from .windows import Windows, kept, slices

CELLS_A_BATCH = 1 << 18
# Below this share of real cells, rows of one width cost more than a table's extra columns.
LEAST_FILL = 0.25


def row_width(windows: Windows) -> int | None:
    """The width of the window layout, or None where a table suits the windows better."""
    width = int(windows["length"].max())
    return None if windows["skip"].any() or windows["length"].mean() < LEAST_FILL * width else width


def write_dump(
    path: Path,
    corpus: Corpus,
    windows: Windows,
    scores_of: Callable[[Windows], Scores],
    width: int | None,
    metadata: Mapping[str, object],
) -> None:
    documents, spellings = corpus.documents, corpus.spellings
    has_mask = any(document.is_scored is not None for document in documents)
    used: set[int] = set()
    with Writer(path) as writer:
        writer.set(**metadata)
        sizes = kept(windows) if width is None else np.full(len(windows), width)
        for batch in (windows[part] for part in slices(sizes, CELLS_A_BATCH)):
            owners = [documents[doc] for doc in batch["doc"]]
            scores = scores_of(batch)
            cells = {name: scores[name] for name in scores.dtype.names or ()}
            cells |= _token_cells(owners, batch, has_mask)
            writer.append(**_laid_out(owners, batch, cells, width))
            used.update(np.unique(cells["token"]).tolist())
        writer.spell({each: spellings[each] for each in used & spellings.keys()})


def _token_cells(owners: Sequence[Document], windows: Windows, has_mask: bool) -> dict[str, NDArray[Any]]:
    """What is known of each token that the windows predict, end to end."""
    parts: dict[str, list[NDArray[Any]]] = {"token": [], "bytes": [], "loss_mask": []}
    for owner, (_, start, length, skip) in zip(owners, windows.tolist(), strict=True):
        span = slice(start + skip + 1, start + length + 1)
        parts["token"].append(owner.ids[span])
        if owner.sizes is not None:
            parts["bytes"].append(owner.sizes[span])
        if has_mask:
            mask = np.ones(length - skip) if owner.is_scored is None else owner.is_scored[span]
            parts["loss_mask"].append(mask.astype(np.uint8))
    return {name: np.concatenate(each) for name, each in parts.items() if each}


def _laid_out(
    owners: Sequence[Document], windows: Windows, cells: dict[str, NDArray[Any]], width: int | None
) -> dict[str, NDArray[Any]]:
    counts = kept(windows)
    rows = {"doc": np.array([owner.name for owner in owners], object)}
    if owners[0].group is not None:
        rows["group"] = np.array([owner.group for owner in owners], object)
    if width is None:
        columns = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        context = np.repeat(windows["skip"], counts) + columns + 1
        places = {"pos": np.repeat(windows["start"], counts) + context, "context": context.astype(np.int32)}
        # A name for every score would take ten times the room of all the rest.
        firsts = np.flatnonzero(np.diff(windows["doc"], prepend=-1))
        lists = {name: values[firsts] for name, values in rows.items()}
        return cells | places | lists | {"length": np.add.reduceat(counts, firsts)}
    is_real = np.arange(width) < counts[:, None]
    for name, values in cells.items():
        rows[name] = np.full(is_real.shape, np.nan if values.dtype.kind == "f" else 0, values.dtype)
        rows[name][is_real] = values
    return rows | {"start": windows["start"]}

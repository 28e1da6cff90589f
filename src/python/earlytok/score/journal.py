"""Losses are appended to a journal as they come, so that a run that stops can go on where it was."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from .backend import Model
from .output import Scores
from .texts import Document
from .windows import Windows, kept, slices

BATCHES_A_SAVE = 8
LOSS = np.dtype("<f4")


def inputs_fingerprint(model: Model, documents: Sequence[Document], window_bos: int | None) -> bytes:
    digest = hashlib.sha256(f"{model.fingerprint()} {window_bos}".encode())
    for document in documents:
        digest.update(document.ids.tobytes())
    digest.update(np.array([len(document.ids) for document in documents]).tobytes())
    return digest.digest()


class Journal:
    """The losses of some windows. It is named by all that they depend on, so no other run takes it up."""

    def __init__(self, folder: Path, inputs: bytes, windows: Windows) -> None:
        self.windows = windows
        self.path = folder / f"{hashlib.sha256(inputs + windows.tobytes()).hexdigest()[:32]}.losses"

    def fill(
        self, model: Model, documents: Sequence[Document], window_bos: int | None, label: str | None
    ) -> None:
        """Scores the windows that are still missing, with a progress bar unless label is None."""
        lengths = self.windows["length"]
        ends = np.append(0, kept(self.windows).cumsum()) * LOSS.itemsize
        with self.path.open("ab") as file:
            done = int(np.searchsorted(ends, file.tell(), side="right")) - 1
            file.truncate(ends[done])
            remaining = self.windows[done:]
            with tqdm(
                desc=label,
                total=int(lengths.sum()),
                initial=int(lengths[:done].sum()),
                unit=" tokens",
                unit_scale=True,
                disable=label is None,
            ) as progress:
                for part in slices(remaining["length"], BATCHES_A_SAVE * model.batch_tokens):
                    file.write(model.losses(documents, remaining[part], window_bos).astype(LOSS).tobytes())
                    file.flush()
                    os.fsync(file.fileno())
                    progress.update(int(remaining["length"][part].sum()))

    def scores(self) -> Scores:
        losses = np.memmap(self.path, LOSS, "r", shape=(int(kept(self.windows).sum()),))
        return Scores.end_to_end(self.windows, losses)

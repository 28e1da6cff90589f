"""Scores are appended to a journal as they come, so that no window is ever run twice."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .backend import Scores
from .windows import WINDOW, Windows, kept, origins, slices

# A window that is held, and where its scores begin.
ENTRY = np.dtype([*WINDOW.descr, ("attempt", np.int64), ("first", np.int64)])


class Journal:
    """The windows that one model has run on one corpus, in a folder that is named by both.

    Each attempt of each process adds two files: the windows that it means to run, and their scores so far.
    A window answers for a shorter one with the same start, unless it is beyond longest_with_prefixes.
    """

    def __init__(self, folder: Path, longest_with_prefixes: int, score_type: np.dtype[np.void]) -> None:
        self._folder = folder
        self._longest_with_prefixes = longest_with_prefixes
        self._score_type = score_type
        self.read()

    def read(self) -> None:
        """Takes in what has been added since the last call, by any process."""
        self._scores: list[Scores] = []
        parts = [np.zeros(0, ENTRY)]
        for path in sorted(self._folder.glob("*.losses")):
            count = path.stat().st_size // self._score_type.itemsize
            if count:
                windows = np.fromfile(path.with_suffix(".windows"), WINDOW)
                entries = np.zeros(len(windows), ENTRY)
                entries[list(WINDOW.names or ())] = windows
                entries["attempt"] = len(self._scores)
                entries["first"] = kept(windows).cumsum() - kept(windows)
                parts.append(entries[entries["first"] + kept(windows) <= count])
                self._scores.append(np.asarray(np.memmap(path, self._score_type, "r", shape=(count,))))
        entries = np.concatenate(parts)
        self._entries = entries[np.argsort(origins(entries), kind="stable")]
        self._origins = origins(self._entries)

    def lacks(self, windows: Windows) -> NDArray[np.bool_]:
        return self._find(windows) < 0

    def scores(self, windows: Windows) -> Scores:
        """The kept scores of windows that it holds, end to end."""
        found = self._find(windows)
        assert (found >= 0).all()
        entries = self._entries[found]
        firsts = entries["first"] + windows["skip"] - entries["skip"]
        places = zip(entries["attempt"].tolist(), firsts.tolist(), kept(windows).tolist(), strict=True)
        return np.concatenate(
            [self._scores[attempt][first : first + count] for attempt, first, count in places]
        )

    def fill(self, windows: Windows, run: Callable[[Windows], Scores], inputs_a_save: int) -> None:
        """Runs the windows in order. Nothing is written before the first scores come."""
        path = self._folder / f"{time.time_ns():020}-{os.urandom(4).hex()}.losses"
        for part in slices(windows["length"], inputs_a_save):
            scores = run(windows[part])
            if part.start == 0:
                self._folder.mkdir(exist_ok=True)
                _append(path.with_suffix(".windows"), windows.tobytes())
            _append(path, scores.tobytes())

    def _find(self, windows: Windows) -> NDArray[np.int64]:
        """For each window, the oldest entry that holds it, or -1. Later runs thus never change a dump."""
        found = np.full(len(windows), -1)
        candidates = np.searchsorted(self._origins, origins(windows))
        ends = np.searchsorted(self._origins, origins(windows), side="right")
        while len(unsettled := np.flatnonzero((found < 0) & (candidates < ends))):
            wanted, held = windows[unsettled], self._entries[candidates[unsettled]]
            is_prefix = (wanted["length"] < held["length"]) & (held["length"] <= self._longest_with_prefixes)
            holds = (is_prefix | (wanted["length"] == held["length"])) & (held["skip"] <= wanted["skip"])
            found[unsettled[holds]] = candidates[unsettled[holds]]
            candidates += 1
        return found


def _append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())

"""The split estimated from two nonoverlapping runs, against the split measured on the same tokens."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import earlytok
import h5py
import numpy as np

# (horizon, window)
PAIRS = ((64, 256), (64, 512), (64, 1024), (128, 512), (128, 1024))
# Scores that are this much worse throughout are another model's, and the estimator's model term takes it up.
ANOTHER_MODEL = 0.01
TERMS = ("long_range", "early")


class Trial(NamedTuple):
    texts: str
    models: int  # 2 makes the estimator fit a model term too, as it does for different models
    horizon: int
    window: int
    phase: int
    term: str
    measured: float
    status: str
    estimate: float | None
    low: float | None
    high: float | None

    @property
    def covers(self) -> bool:
        return self.low is not None and self.high is not None and self.low <= self.measured <= self.high


class AllPositions:
    """A dump that keeps every score, from which runs are cut without running the model."""

    def __init__(self, path: Path) -> None:
        with h5py.File(path) as file:
            self.stride = int(file.attrs["stride"])
            self.nll, self.token, self.start = file["nll"][:], file["token"][:], file["start"][:]
            self.doc, self.group = file["doc"].asstr()[:], file["group"].asstr()[:]

    def run(self, texts: str, worse_by: float, window: int, stride: int, phase: int = 0) -> earlytok.Dump:
        """Windows at phase, phase + stride..., after a first one that ends at phase."""
        rows = ((self.start % stride == phase) | (self.start == 0)) & (
            (self.group == texts) | (texts == "all")
        )
        start, nll = self.start[rows], self.nll[rows, :window]
        nll[start == 0, phase or window :] = np.nan
        return earlytok.Dump(
            nll=nll + worse_by, token=self.token[rows, :window], doc=self.doc[rows], start=start
        )


def trials(long: AllPositions, short: AllPositions) -> Iterator[Trial]:
    for texts, models, (horizon, window) in product(["all", *sorted(set(long.group))], (1, 2), PAIRS):
        baseline = short.run(texts, 0 if models == 1 else ANOTHER_MODEL, horizon, horizon)
        sliding = short.run(texts, 0, horizon, short.stride)
        for phase in range(0, window, long.stride):
            candidate = long.run(texts, 0, window, window, phase)
            estimated = earlytok.compare(baseline, candidate, horizon=horizon).terms
            measured = earlytok.compare(baseline, candidate, sliding, horizon=horizon).terms
            for term in TERMS:
                if measured[term].status != "measured":
                    raise RuntimeError(f"{term} was not measured at {horizon} against {window}")
                guess = estimated[term]
                design = (texts, models, horizon, window, phase, term)
                yield Trial(*design, measured[term].nats, guess.status, guess.nats, guess.low, guess.high)

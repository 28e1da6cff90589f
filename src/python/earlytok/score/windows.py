"""Which forward passes a protocol needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from earlytok.errors import refusal

# One forward pass: its inputs are ids[start : start + length] of a document, and the first `skip` of them
# are only context.
WINDOW = np.dtype([("doc", np.int64), ("start", np.int64), ("length", np.int64), ("skip", np.int64)])
Windows = NDArray[np.void]


@dataclass(frozen=True)
class Protocol:
    """Windows of `window` inputs that start at 0, stride, 2 * stride..."""

    window: int
    stride: int
    all_positions: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.stride <= self.window:
            cause = f"stride {self.stride} does not suit window {self.window}"
            raise refusal(cause, "give a stride from 1 to the window, so that no token is skipped")

    def windows(self, score_counts: Sequence[int]) -> Windows:
        """The passes over documents with these numbers of tokens to predict, in order."""
        scores = np.asarray(score_counts, np.int64)
        overlap = 0 if self.all_positions else self.window - self.stride
        # With all positions the short windows at a document's end count too: smaller protocols need them.
        counts = np.maximum(1, -((overlap - scores) // self.stride))
        windows = np.zeros(counts.sum(), WINDOW)
        windows["doc"] = np.repeat(np.arange(len(scores)), counts)
        windows["start"] = (
            np.arange(len(windows)) - np.repeat(counts.cumsum() - counts, counts)
        ) * self.stride
        windows["length"] = np.minimum(self.window, scores[windows["doc"]] - windows["start"])
        windows["skip"] = np.where(windows["start"] > 0, overlap, 0)
        return windows


def horizon_protocol(horizon: int) -> Protocol:
    """The run that measures a split. Its stride divides the horizon, so it holds the nonoverlapping run."""
    stride = next(stride for stride in range(max(1, horizon // 8), 0, -1) if horizon % stride == 0)
    return Protocol(horizon, stride, all_positions=True)


def kept(windows: Windows) -> NDArray[np.int64]:
    """How many scores each window gives."""
    counts: NDArray[np.int64] = windows["length"] - windows["skip"]
    return counts


def share(windows: Windows, ranks: int) -> list[Windows]:
    """Consecutive parts of about equal cost, none empty, so there may be fewer than ranks."""
    cost = windows["length"].cumsum()
    cuts = np.searchsorted(cost, cost[-1] * np.arange(1, ranks) / ranks, side="right")
    return [part for part in np.split(windows, cuts) if len(part)]


def slices(costs: NDArray[np.int64], most: int) -> Iterator[slice]:
    """Cuts a sequence into consecutive parts that each cost about `most`, or hold one item."""
    firsts = np.flatnonzero(np.diff((costs.cumsum() - costs) // most, prepend=-1)).tolist()
    return (slice(first, end) for first, end in pairwise([*firsts, len(costs)]))

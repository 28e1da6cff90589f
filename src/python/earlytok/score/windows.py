"""Which forward passes a protocol needs."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earlytok.errors import refusal

# One forward pass: its inputs are ids[start : start + length] of a document, and the first `skip` of them
# are only context.
WINDOW = np.dtype([("doc", np.int64), ("start", np.int64), ("length", np.int64), ("skip", np.int64)])
Windows = NDArray[np.void]

# A sliding window moves by an eighth of its length. Every ninth one then starts in the next eighth.
STRIDES_A_WINDOW, SAMPLE_ONE_IN = 8, 9


@dataclass(frozen=True)
class Protocol:
    """Windows of `window` inputs that start at 0, stride, 2 * stride... A sample takes one in nine."""

    window: int
    stride: int
    all_positions: bool = False
    is_sample: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.stride <= self.window:
            cause = f"stride {self.stride} does not suit window {self.window}"
            raise refusal(cause, "give a stride from 1 to the window, so that no token is skipped")

    @property
    def label(self) -> str:
        """For the name of its dump."""
        if self.is_sample:
            return f"w{self.window}_sample"
        return f"w{self.window}" if self.stride == self.window else f"w{self.window}_s{self.stride}"

    def windows(self, score_counts: Sequence[int], names: Sequence[str] = ()) -> Windows:
        """The passes over documents with these numbers of tokens to predict. A sample needs their names."""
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
        return self._sample(windows, scores, names) if self.is_sample else windows

    def _sample(self, windows: Windows, scores: NDArray[np.int64], names: Sequence[str]) -> Windows:
        """Keeps the starts that leave a remainder, modulo nine, which is drawn from the document's name.

        Every model thus gets the same sample, and a long window's sample holds part of a shorter window's.
        """
        draws = (hashlib.sha256(name.encode(errors="backslashreplace")).digest() for name in names)
        remainders = np.array([int.from_bytes(draw, "little") % SAMPLE_ONE_IN for draw in draws])[
            windows["doc"]
        ]
        if len(scores) == 1:
            # One remainder alone would keep step with any run whose window is a multiple of three times this
            # one, and never meet some of its contexts. So each part of a lone document takes the next. The
            # first is not 0, whose windows end just before and just after the document's second window.
            parts = np.clip(scores[0] // (SAMPLE_ONE_IN * self.window), 1, SAMPLE_ONE_IN)
            remainders = (np.maximum(remainders, 1) + windows["start"] * parts // scores[0]) % SAMPLE_ONE_IN
        # The multiples of a stride meet every remainder only once its factors of three are taken out.
        threes = 1
        while self.stride % (3 * threes) == 0:
            threes *= 3
        return windows[windows["start"] // threes % SAMPLE_ONE_IN == remainders]


def sliding_protocol(window: int) -> Protocol:
    return Protocol(window, max(1, window // STRIDES_A_WINDOW))


def sample_protocol(window: int) -> Protocol:
    return Protocol(window, sliding_protocol(window).stride, all_positions=True, is_sample=True)


def horizon_protocol(horizon: int) -> Protocol:
    """The run that measures a split. Its stride divides the horizon, so it holds the nonoverlapping run."""
    strides = range(sliding_protocol(horizon).stride, 0, -1)
    return Protocol(horizon, next(each for each in strides if horizon % each == 0), all_positions=True)


def kept(windows: Windows) -> NDArray[np.int64]:
    """How many scores each window gives."""
    counts: NDArray[np.int64] = windows["length"] - windows["skip"]
    return counts


def origins(windows: Windows) -> NDArray[np.int64]:
    """A number for each window's document and start, in their order."""
    numbers: NDArray[np.int64] = windows["doc"] << 32 | windows["start"]
    return numbers


def fewest(windows: Windows, longest_with_prefixes: int) -> Windows:
    """The passes that hold all of these, longest first. Of those with one start, the longest holds the rest.

    A window beyond longest_with_prefixes holds no other length.
    """
    own_length = np.where(windows["length"] > longest_with_prefixes, windows["length"], 0)
    order = np.lexsort((own_length, origins(windows)))
    ordered = windows[order]
    is_first = np.diff(origins(ordered), prepend=-1) | np.diff(own_length[order], prepend=-1)
    firsts = np.flatnonzero(is_first)
    merged = ordered[firsts]
    merged["length"] = np.maximum.reduceat(ordered["length"], firsts)
    merged["skip"] = np.minimum.reduceat(ordered["skip"], firsts)
    return merged[np.argsort(-merged["length"], kind="stable")]


def share(windows: Windows, ranks: int) -> list[Windows]:
    """Consecutive parts of about equal cost, none empty, so there may be fewer than ranks."""
    cost = windows["length"].cumsum()
    cuts = np.searchsorted(cost, cost[-1] * np.arange(1, ranks) / ranks, side="right")
    return [part for part in np.split(windows, cuts) if len(part)]


def slices(costs: NDArray[np.int64], most: int) -> Iterator[slice]:
    """Cuts a sequence into consecutive parts that each cost up to `most`, or hold one item.

    No cut depends on earlier ones, so a resumed job forms the batches, and the rounding, of an unbroken one.
    """
    totals = np.append(0, costs.cumsum())
    first = 0
    while first < len(costs):
        end = max(first + 1, int(np.searchsorted(totals, totals[first] + most, side="right")) - 1)
        yield slice(first, end)
        first = end

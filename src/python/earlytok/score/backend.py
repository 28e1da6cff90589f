"""What a job needs from a model, wherever that lives."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from earlytok.errors import refusal

from .texts import Document
from .windows import Windows

Ids = NDArray[np.int32]
Losses = NDArray[np.float32]

# The suggested length of a model that states none, as Bloom and Mamba do not.
USUAL_LENGTH = 2048
FILE_SAMPLES, SAMPLE_BYTES = 64, 4096


@dataclass(frozen=True)
class Limits:
    """A model's sizes. Each is None where the model has none, or does not tell."""

    vocabulary: int | None = None
    # The model cannot take more inputs than this.
    largest_window: int | None = None
    # The length before any context extension.
    train_length: int | None = None
    # The length that the configuration offers, with any extension.
    offered_length: int | None = None

    def suggested_windows(self) -> list[int]:
        """From the training length to the extended one, or else from a quarter of the length to all of it."""
        longest = self.offered_length or self.train_length or USUAL_LENGTH
        longest = min(longest, self.largest_window or longest)
        is_extended = self.train_length is not None and self.train_length < longest
        shortest = self.train_length if self.train_length and is_extended else max(1, longest // 4)
        return sorted({shortest, longest})

    def check_window(self, window: int) -> None:
        if self.largest_window is not None and window > self.largest_window:
            cause = f"the model has only {self.largest_window} positions"
            raise refusal(cause, f"give a window of {self.largest_window} or less")


class Backend(Protocol):
    """One way to run a model. Jobs use it through Model, which says what most members mean."""

    name: str
    limits: Limits
    batch_tokens: int
    # Past this many inputs the model rescales its positions by the input's length. None if it never does.
    rescaling_length: int | None

    @property
    def tokenizer(self) -> Any: ...

    def fingerprint(self) -> str: ...

    def facts(self) -> dict[str, object]:
        """Run metadata that holds at every window."""

    def expect(self, inputs: int) -> None: ...

    def losses(self, rows: Sequence[Ids], skips: Sequence[int], long_window: int | None) -> list[Losses]:
        """For each row of ids, the losses on row[skip + 1 :], with long_window's frequencies if given."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Model:
    """A model that scores windows. Only losses() loads its weights."""

    backend: Backend
    long_window: int | None = None

    @property
    def name(self) -> str:
        """What reports call it."""
        return self.backend.name if self.long_window is None else f"{self.backend.name}@{self.long_window}"

    @property
    def tokenizer(self) -> Any:
        """A transformers tokenizer, or an object with the same call, special ids and name_or_path."""
        return self.backend.tokenizer

    @property
    def limits(self) -> Limits:
        limits = self.backend.limits
        largest = min(filter(None, (limits.largest_window, self.long_window)), default=None)
        return replace(limits, largest_window=largest)

    @property
    def batch_tokens(self) -> int:
        """About how many inputs it runs at once. A call of losses() should bring several times as many."""
        return self.backend.batch_tokens

    def fingerprint(self) -> str:
        """Equal for two models only if they give the same losses, up to rounding. The name has no part."""
        return digest(self.backend.fingerprint(), self.long_window)

    def metadata(self, window: int) -> dict[str, object]:
        """Run metadata for a dump at this window, apart from the protocol and the start token."""
        facts = {
            **self.backend.facts(),
            "model": self.name,
            "tokenizer": self.tokenizer.name_or_path or None,
            "train_length": self.limits.train_length,
            "prefixes": None if self.has_prefixes(window) else "no",
            "frequencies_of_window": self.long_window,
        }
        return {key: value for key, value in facts.items() if value is not None}

    def has_prefixes(self, window: int) -> bool:
        """Whether the first losses of this window are those of a shorter window."""
        limit = self.backend.rescaling_length
        return self.long_window is not None or limit is None or window <= limit

    def serving(self, long_window: int) -> "Model":
        """The model as it is at long_window, at every shorter window too, so that it has prefixes.

        That is the model itself unless it rescales positions by the input's length (dynamic NTK, LongRoPE).
        Then it is another model, with its own name and fingerprint, on the same weights. A split takes its
        candidate and its horizon run from that one, and its baseline from the original.
        """
        original = self if self.long_window is None else Model(self.backend)
        return original if original.has_prefixes(long_window) else Model(self.backend, long_window)

    def expect(self, inputs: int) -> None:
        """Tells how many inputs are still to run, so that the model can judge what preparation will pay."""
        self.backend.expect(inputs)

    def losses(
        self, documents: Sequence[Document], windows: Windows, window_bos: int | None = None
    ) -> Losses:
        """The windows' kept losses in nats, end to end. window_bos replaces each window's first input."""
        self.limits.check_window(int(windows["length"].max()))
        spans = windows[["doc", "start", "length"]].tolist()
        rows = [documents[doc].ids[start : start + length + 1] for doc, start, length in spans]
        if window_bos is not None:
            rows = [np.insert(row[1:], 0, window_bos) for row in rows]
        return storable(np.concatenate(self.backend.losses(rows, windows["skip"].tolist(), self.long_window)))

    def close(self) -> None:
        """Frees the weights. losses() may load them again."""
        self.backend.close()


def storable(losses: Losses) -> Losses:
    """In a dump NaN means unscored and a run of zeros looks like padding, so a loss must be neither."""
    if not np.isfinite(losses).all():
        raise refusal("the model gave a loss that is not finite", "run it in float32 or bfloat16 (--dtype)")
    return np.maximum(losses, np.finfo(np.float32).tiny)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def files_fingerprint(files: Iterable[Path]) -> str:
    """Of weights that are too large to read whole. It covers their sizes, times and a sample of each."""
    result = hashlib.sha256()
    for file in sorted(files):
        status = file.stat()
        result.update(repr((file.name, status.st_size, status.st_mtime_ns)).encode())
        with file.open("rb") as stream:
            for sample in range(FILE_SAMPLES):
                stream.seek(status.st_size * sample // FILE_SAMPLES)
                result.update(stream.read(SAMPLE_BYTES))
    return result.hexdigest()

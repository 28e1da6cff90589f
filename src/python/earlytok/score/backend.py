"""What a job needs from a model, wherever that lives."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from earlytok.errors import refusal

from .measures import COLUMNS, YES_OR_NO
from .texts import Document
from .windows import Windows

Ids = NDArray[np.int32]
Losses = NDArray[np.float32]
# [token, column], with the columns of measures.COLUMNS.
Measured = NDArray[np.float32]
# A record for each token, with the fields nll and any measures.
Scores = NDArray[np.void]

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


@runtime_checkable
class LogitsBackend(Backend, Protocol):
    """One that has each whole prediction, and so can measure it."""

    def spell_vocabulary(self) -> object:
        """Equal for two back ends of a kind only if each id is the same token in both."""

    def measure(
        self, rows: Sequence[Ids], skips: Sequence[int], long_window: int | None, reference: Any
    ) -> list[Measured]:
        """As losses(), with every measure. reference is a back end of the same kind, or None."""


@dataclass(frozen=True)
class Model:
    """A model that scores windows. Only scores() loads its weights."""

    backend: Backend
    long_window: int | None = None
    # These are set by measuring().
    measures: tuple[str, ...] = ()
    reference: LogitsBackend | None = None

    @property
    def _backends(self) -> list[Backend]:
        return [self.backend] if self.reference is None else [self.backend, self.reference]

    @property
    def score_type(self) -> np.dtype[np.void]:
        return np.dtype([(name, "u1" if name in YES_OR_NO else "<f4") for name in ("nll", *self.measures)])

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
        lengths = [self.long_window, *(each.limits.largest_window for each in self._backends)]
        return replace(self.backend.limits, largest_window=min(filter(None, lengths), default=None))

    @property
    def batch_tokens(self) -> int:
        """About how many inputs it runs at once. A call of scores() should bring several times as many."""
        return self.backend.batch_tokens

    def fingerprint(self) -> str:
        """Equal for two models only if they give the same scores, up to rounding. The name has no part."""
        return digest(*(each.fingerprint() for each in self._backends), self.long_window, *self.measures)

    def metadata(self, window: int) -> dict[str, object]:
        """Run metadata for a dump at this window, apart from the protocol and the start token."""
        facts = {
            **self.backend.facts(),
            "model": self.name,
            "tokenizer": self.tokenizer.name_or_path or None,
            "train_length": self.limits.train_length,
            "prefixes": None if self.has_prefixes(window) else "no",
            "frequencies_of_window": self.long_window,
            "reference": None if self.reference is None else self.reference.name,
        }
        return {key: value for key, value in facts.items() if value is not None}

    def has_prefixes(self, window: int) -> bool:
        """Whether the first losses of this window are those of a shorter window."""
        limits = (each.rescaling_length for each in self._backends)
        return self.long_window is not None or all(window <= limit for limit in limits if limit is not None)

    def measuring(self, measures: tuple[str, ...], reference: "Model | None") -> "Model":
        """The model with the measures that choose_measures() gave. Refuses it if it cannot give them."""
        if not measures:
            return self
        own, other = _with_logits(self), None if reference is None else _with_logits(reference)
        if other is not None:
            _check_reference(own, other)
        return replace(self, measures=measures, reference=other)

    def serving(self, long_window: int) -> "Model":
        """The model as it is at long_window, at every shorter window too, so that it has prefixes.

        That is the model itself unless it rescales positions by the input's length (dynamic NTK, LongRoPE).
        Then it is another model, with its own name and fingerprint, on the same weights. A split takes its
        candidate and its horizon run from that one, and its baseline from the original.
        """
        original = self if self.long_window is None else replace(self, long_window=None)
        return original if original.has_prefixes(long_window) else replace(self, long_window=long_window)

    def expect(self, inputs: int) -> None:
        """Tells how many inputs are still to run, so that the model can judge what preparation will pay."""
        for backend in self._backends:
            backend.expect(inputs)

    def scores(
        self, documents: Sequence[Document], windows: Windows, window_bos: int | None = None
    ) -> Scores:
        """The windows' kept scores, end to end. window_bos replaces each window's first input."""
        self.limits.check_window(int(windows["length"].max()))
        spans = windows[["doc", "start", "length"]].tolist()
        rows = [documents[doc].ids[start : start + length + 1] for doc, start, length in spans]
        if window_bos is not None:
            rows = [np.insert(row[1:], 0, window_bos) for row in rows]
        skips = windows["skip"].tolist()
        if self.measures:
            columns = np.concatenate(
                _with_logits(self).measure(rows, skips, self.long_window, self.reference)
            ).T
        else:
            columns = np.concatenate(self.backend.losses(rows, skips, self.long_window))[None]
        scores = np.empty(columns.shape[1], self.score_type)
        scores["nll"] = storable(columns[0])
        for name in self.measures:
            scores[name] = _storable_measure(name, columns[COLUMNS.index(name)])
        return scores

    def close(self) -> None:
        """Frees the weights. scores() may load them again."""
        for backend in self._backends:
            backend.close()


def _with_logits(model: Model) -> LogitsBackend:
    if not isinstance(model.backend, LogitsBackend):
        cause = (
            "a server gives only the scores of the text's own tokens, and a measure needs whole predictions"
        )
        raise refusal(cause, "score a transformers model or a GGUF file here", file=model.name)
    return model.backend


def _check_reference(own: LogitsBackend, reference: LogitsBackend) -> None:
    if type(own) is not type(reference):
        cause = f"{own.name} and its reference {reference.name} are not run by the same library"
        raise refusal(cause, "give two transformers models, or two GGUF files")
    if own.limits.vocabulary != reference.limits.vocabulary:
        difference = f"{reference.limits.vocabulary} tokens against {own.limits.vocabulary}"
    elif own.spell_vocabulary() != reference.spell_vocabulary():
        difference = "the same ids stand for other tokens"
    else:
        return
    cause = f"the reference {reference.name} has another vocabulary than {own.name} ({difference})"
    raise refusal(cause, "give the model that this one was made from, or compare their losses alone")


def _storable_measure(name: str, values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rounding can put a divergence or an entropy a little below 0."""
    if not np.isfinite(values).all():
        raise refusal(f"a token's {name} is not finite", "run the models in float32 or bfloat16 (--dtype)")
    return np.maximum(values, 0)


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

"""The back end for GGUF files, through llama-cpp-python's bindings of llama.cpp's C API."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from earlytok.errors import OutOfMemoryError, refusal

from . import architecture
from .backend import Ids, Limits, Losses, Measured, digest, files_fingerprint
from .llama_vocabulary import Vocabulary, load_file, take_errors
from .spec import Settings, Spec

KEYS = ("name", "tokenizer", "train_length", "device", "threads", "batch_tokens")
BATCH_TOKENS, ALL_LAYERS, TOKENS_COMPARED = 512, 999, 200
# A measure takes several copies of the logits, so it takes them for a few rows at a time.
ROWS_MEASURED = 32
# The names are llama.cpp's. Other families with rotary metadata rotate, and the rest are left unknown.
FAMILIES_BY_METHOD = {
    "alibi": "bloom jais mpt refact",
    "learned": "gpt2 starcoder",
    "none": "arwkv7 jamba mamba mamba2 nemotron_h rwkv6 rwkv6qwen2 rwkv7",
    None: "baichuan granitehybrid",
}
POSITION_METHODS = {
    family: method for method, names in FAMILIES_BY_METHOD.items() for family in names.split()
}


class LlamaBackend:
    def __init__(self, spec: Spec, settings: Settings) -> None:
        spec.allow("a GGUF file", KEYS)
        self._path = Path(spec.location)
        if not self._path.is_file():
            raise refusal("there is no such file", "download the GGUF file first", file=self._path)
        self._vocabulary = Vocabulary(self._path)
        self._family = self._vocabulary.field("general.architecture") or ""
        if self._field("attention.causal") == "false" or self._family.startswith("t5"):
            raise refusal("this is not a causal model", "score a causal model", file=self._path)
        self._other_tokenizer = spec.keys.get("tokenizer", settings.tokenizer)
        self._trust_remote_code = settings.trust_remote_code
        self._gpu_layers = 0 if spec.keys.get("device", settings.device) == "cpu" else ALL_LAYERS
        self._threads = spec.number("threads") or max(1, (os.cpu_count() or 1) // 2)
        self._model: Any = None
        self._context: _Context | None = None

        self.name = spec.name()
        self.batch_tokens = spec.number("batch_tokens") or settings.batch_tokens or BATCH_TOKENS
        length, original = (
            self._number("context_length"),
            self._number("rope.scaling.original_context_length"),
        )
        is_extended = original is not None and original < (length or 0)
        is_longrope = is_extended and self._field("rope.scaling.type") in (None, "longrope")
        self.rescaling_length = original if is_longrope else None
        self.limits = Limits(
            vocabulary=len(self._vocabulary),
            largest_window=length if self._position_method() == "learned" else None,
            train_length=spec.number("train_length") or original or length,
            offered_length=length,
        )

    def _field(self, name: str) -> str | None:
        return self._vocabulary.field(f"{self._family}.{name}")

    def _number(self, name: str) -> int | None:
        value = self._field(name) or ""
        return int(value) if value.isdigit() and int(value) > 0 else None

    def _position_method(self) -> str | None:
        rotates = self._field("rope.freq_base") or self._field("rope.dimension_count")
        return POSITION_METHODS.get(self._family, "rotary" if rotates else None)

    @cached_property
    def tokenizer(self) -> Any:
        if self._other_tokenizer is None:
            return self._vocabulary
        from .hub import Repository

        tokenizer = Repository(self._other_tokenizer, None, self._trust_remote_code).tokenizer()
        shared = min(len(tokenizer), len(self._vocabulary))
        tokens = range(0, shared, max(1, shared // TOKENS_COMPARED))
        ours = (self._vocabulary.piece(token).decode(errors="replace").strip() for token in tokens)
        agreeing = sum(
            text == tokenizer.decode([token]).strip() for token, text in zip(tokens, ours, strict=True)
        )
        # The two libraries spell special tokens and parts of characters differently.
        if agreeing < 0.8 * len(tokens):
            cause = f"the tokenizer {self._other_tokenizer} has other tokens than this file"
            raise refusal(cause, "give the model's own, or leave it out", file=self._path)
        return tokenizer

    def fingerprint(self) -> str:
        """A large model is cut into files NAME-00001-of-00003.gguf, and named by the first."""
        pattern = re.sub(r"-\d{5}(-of-\d{5}\.gguf)$", r"-*\1", glob.escape(self._path.name))
        return digest(files_fingerprint(self._path.parent.glob(pattern)))

    def facts(self) -> dict[str, object]:
        heads, slopes = self._number("attention.head_count"), None
        if heads and self._position_method() == "alibi":
            slopes = architecture.paper_slopes(heads, float(self._field("attention.max_alibi_bias") or 8))
        return {
            "position_method": self._position_method(),
            "heads": heads,
            "slopes": architecture.spell_slopes(slopes),
            "precision": _file_type_name(self._vocabulary.field("general.file_type")),
        }

    def expect(self, inputs: int) -> None:
        """llama.cpp needs no preparation."""

    def losses(self, rows: Sequence[Ids], skips: Sequence[int], long_window: int | None) -> list[Losses]:
        return _score([self], rows, skips, long_window, _cross_entropy)

    def spell_vocabulary(self) -> object:
        return [self._vocabulary.piece(token) for token in range(len(self._vocabulary))]

    def measure(
        self,
        rows: Sequence[Ids],
        skips: Sequence[int],
        long_window: int | None,
        reference: "LlamaBackend | None",
    ) -> list[Measured]:
        return _score([self] if reference is None else [self, reference], rows, skips, long_window, _measure)

    def _context_for(self, length: int) -> "_Context":
        """llama.cpp chooses LongRoPE's frequencies by the size of the context, not of the input."""
        if self._model is None:
            self._model = load_file(self._path, n_gpu_layers=self._gpu_layers)
        context, limit = self._context, self.rescaling_length or 0
        if context is not None and length <= context.size and not length <= limit < context.size:
            return context
        self._free_context()
        self._context = _Context(self._model, length, min(length, self.batch_tokens), self._threads)
        return self._context

    def _free_context(self) -> None:
        if self._context is not None:
            self._context.free()
            self._context = None

    def close(self) -> None:
        self._free_context()
        if self._model is not None:
            llama_cpp.llama_model_free(self._model)
            self._model = None


class _Context:
    """Runs windows of up to size inputs, a batch at a time, and holds only that batch's logits."""

    def __init__(self, model: Any, size: int, batch_tokens: int, threads: int) -> None:
        parameters = llama_cpp.llama_context_default_params()
        parameters.n_ctx = size
        parameters.n_batch = parameters.n_ubatch = batch_tokens
        parameters.n_threads = parameters.n_threads_batch = threads
        self._handle = llama_cpp.llama_init_from_model(model, parameters)
        if not self._handle:
            remedy = "give a shorter window, or add device=cpu to the model"
            cause = f"llama.cpp cannot set up {size} inputs ({take_errors()})"
            raise OutOfMemoryError(f"{cause}; {remedy}", remedy=remedy)
        self.size = size
        self.batch_tokens = batch_tokens
        self._batch = llama_cpp.llama_batch_init(batch_tokens, 0, 1)
        self._vocabulary = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))

    def free(self) -> None:
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._handle)

    def logits(self, row: Ids, skip: int, step: int) -> Iterator[NDArray[np.float32]]:
        """Of the inputs from skip on, among each step of them. Each array lasts until the next is made."""
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self._handle), True)
        for first in range(0, len(row) - 1, step):
            end = min(first + step, len(row) - 1)
            self._decode(row, range(first, end), skip)
            if end > skip:
                shape = end - max(first, skip), self._vocabulary
                yield np.ctypeslib.as_array(llama_cpp.llama_get_logits(self._handle), shape)

    def _decode(self, row: Ids, positions: range, skip: int) -> None:
        batch = self._batch
        batch.n_tokens = len(positions)
        for index, position in enumerate(positions):
            batch.token[index], batch.pos[index] = int(row[position]), position
            batch.n_seq_id[index], batch.seq_id[index][0] = 1, 0
            batch.logits[index] = position >= skip
        if status := llama_cpp.llama_decode(self._handle, batch):
            raise refusal(
                f"llama.cpp failed with status {status} ({take_errors()})",
                "try a shorter window or a smaller batch_tokens=",
            )


def _score(
    backends: Sequence[LlamaBackend],
    rows: Sequence[Ids],
    skips: Sequence[int],
    long_window: int | None,
    reduce: Callable[..., NDArray[np.float32]],
) -> list[NDArray[np.float32]]:
    """Runs the back ends in step. reduce is given some targets, and each one's logits for them."""
    by_row = {}
    for index in sorted(range(len(rows)), key=lambda index: -len(rows[index])):
        row, skip = rows[index], skips[index]
        contexts = [each._context_for(long_window or len(row) - 1) for each in backends]
        step = min(each.batch_tokens for each in contexts)
        targets, parts = row[skip + 1 :], []
        for logits in zip(*(each.logits(row, skip, step) for each in contexts), strict=True):
            parts.append(reduce(targets[: len(logits[0])], *logits))
            targets = targets[len(logits[0]) :]
        by_row[index] = np.concatenate(parts)
    return [by_row[index] for index in range(len(rows))]


def _log_softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def _measure(
    targets: Ids, logits: NDArray[np.float32], reference: NDArray[np.float32] | None = None
) -> Measured:
    parts = []
    for first in range(0, len(targets), ROWS_MEASURED):
        some = slice(first, first + ROWS_MEASURED)
        own, best = _log_softmax(logits[some]), logits[some].argmax(axis=1)
        loss = -own[np.arange(len(own)), targets[some]]
        # A token that a model rules out has no weight and a logit of -inf, whose product is NaN.
        found = [loss, -np.nansum(np.exp(own) * own, axis=1), best == targets[some]]
        if reference is not None:
            other = _log_softmax(reference[some])
            found += [
                np.nansum(np.exp(other) * (other - own), axis=1),
                best == reference[some].argmax(axis=1),
            ]
        parts.append(np.stack(found, axis=1))
    return np.concatenate(parts)


def _cross_entropy(targets: Ids, logits: NDArray[np.float32]) -> Losses:
    shifted = logits - logits.max(axis=1, keepdims=True)
    chosen = shifted[np.arange(len(targets)), targets]
    return np.log(np.exp(shifted, out=shifted).sum(axis=1)) - chosen


def _file_type_name(number: str | None) -> str | None:
    """Such as Q4_K_M."""
    names = (
        name
        for name, value in vars(llama_cpp).items()
        if name.startswith("LLAMA_FTYPE_") and str(value) == number
    )
    return next((re.sub("LLAMA_FTYPE_(MOSTLY_|ALL_)?", "", name) for name in names), None)

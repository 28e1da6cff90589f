"""Per-token losses from a loaded transformers model: batches, fast paths, and the checks on those."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from earlytok.errors import Error, refusal

from . import alibi, architecture, overrides, predictions
from .backend import Ids, Losses, Measured
from .head import Head

# On a CPU small batches stay in cache; an accelerator needs large ones to keep busy.
CPU_BATCH_TOKENS, DEVICE_BATCH_TOKENS = 1024, 16384
PROBE_LENGTH, HEAD_CHECK_LENGTH, ALIBI_CHECK_LENGTH = 8, 32, 160
# How far a fast path's losses may lie from the plain ones, in nats RMS. The first is where the analyses
# begin to see two models, and the second is what they allow one model at two precisions.
TOLERANCE_32_BIT, TOLERANCE_16_BIT = 0.001, 0.25
# A job of this many weights times inputs takes minutes on a large GPU, where compiling takes under one.
WORK_WORTH_COMPILING = 1e16


class FastPath(Enum):
    TILED_HEAD = "tiled output layer"
    LEAN_ALIBI = "memory-efficient ALiBi attention"
    LONGER_FREQUENCIES = "shortcut to the long window's frequencies"
    COMPILED = "compiled model"


@dataclass(frozen=True)
class Tuning:
    """How a model is run. With compile None, the size of the job decides."""

    batch_tokens: int
    attention_window: int | None = None
    compile: bool | None = None
    fast: bool = True


@dataclass(frozen=True)
class Batch:
    """ids [row, input + 1] ends with the last target. Padding follows the text, which cannot see it."""

    ids: NDArray[np.int64]
    is_kept: NDArray[np.bool_]
    long_window: int | None = None

    @classmethod
    def of(cls, rows: Sequence[Ids], skips: Sequence[int], long_window: int | None) -> "Batch":
        ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
        is_kept = np.zeros((len(rows), ids.shape[1] - 1), bool)
        for index, (row, skip) in enumerate(zip(rows, skips, strict=True)):
            ids[index, : len(row)] = row
            is_kept[index, skip : len(row) - 1] = True
        return cls(ids, is_kept, long_window)

    @property
    def width(self) -> int:
        return int(self.is_kept.shape[1])

    @property
    def targets(self) -> NDArray[np.int64]:
        return self.ids[:, 1:][self.is_kept]

    def sample(self, width: int, long_window: int | None = None) -> "Batch":
        """The first window, cut or repeated to this width."""
        return Batch(np.resize(self.ids[0], (1, width + 1)), np.ones((1, width), bool), long_window)


def default_batch_tokens(device: torch.device) -> int:
    return CPU_BATCH_TOKENS if device.type == "cpu" else DEVICE_BATCH_TOKENS


def virtual_tokens(model: Any) -> int:
    """How many positions prompt or prefix tuning takes up before the text."""
    return getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", None) or 0


class Scorer:
    """Runs a model on windows. Between calls the model is just as it was given."""

    def __init__(self, model: Any, tuning: Tuning) -> None:
        self.fast_paths: frozenset[FastPath] = frozenset()
        self._tried: set[FastPath] = set() if tuning.fast else set(FastPath)
        self._model, self._tuning = model, tuning
        self._config = model.config.get_text_config()
        # Offloaded weights have no device until hooks fetch them, and those hooks move the inputs too.
        self._device = torch.device("cpu") if model.device.type == "meta" else model.device
        self._rescaling_length = architecture.rescaling_length(self._config, virtual_tokens(model))
        self._rotary_modules = overrides.rotary_modules(model)
        body = alibi.find_body(model)
        self._alibi = None if body is None else alibi.LeanAlibi(body, tuning.attention_window)
        self._compiled_layers: list[tuple[torch.nn.Module, Any]] = []
        self._weights = sum(weight.numel() for weight in model.parameters())
        with self._evaluating():
            self._head = Head(model.get_output_embeddings(), self._config, self._run_one_token)
            self._check_causal()

    def losses(
        self, rows: Sequence[Ids], skips: Sequence[int], long_window: int | None, expected_inputs: int
    ) -> list[Losses]:
        """See Backend.losses."""
        return self._score(
            rows, skips, long_window, expected_inputs, [self], partial(self._or_fall_back, self._run)
        )

    def measure(
        self,
        rows: Sequence[Ids],
        skips: Sequence[int],
        long_window: int | None,
        expected_inputs: int,
        reference: "Scorer | None",
    ) -> list[Measured]:
        """See LogitsBackend.measure."""
        scorers = [self] if reference is None else [self, reference]
        return self._score(
            rows, skips, long_window, expected_inputs, scorers, partial(self._measure, scorers)
        )

    def _score(
        self,
        rows: Sequence[Ids],
        skips: Sequence[int],
        long_window: int | None,
        expected_inputs: int,
        scorers: Sequence["Scorer"],
        run: Callable[[Batch], torch.Tensor],
    ) -> list[NDArray[np.float32]]:
        """What run gives for each row's kept tokens. It may use any of the scorers."""
        lengths = [len(row) - 1 for row in rows]
        rescaling_length = min(filter(None, (each._rescaling_length for each in scorers)), default=None)
        order, parts = [], []
        with ExitStack() as stack:
            for scorer in scorers:
                stack.enter_context(scorer._evaluating())
                stack.enter_context(scorer._refusing_past_table(max(lengths)))
                scorer._choose_paths(Batch.of([max(rows, key=len)], [0], long_window))
            for chosen in self._batches(lengths, long_window, rescaling_length):
                batch = Batch.of(
                    [rows[each] for each in chosen], [skips[each] for each in chosen], long_window
                )
                for scorer in scorers:
                    if scorer._is_worth_compiling(expected_inputs):
                        scorer._try(FastPath.COMPILED, batch)
                order += chosen
                parts.append(run(batch))
            # Nothing came back from the device until now, so it ran each batch while the next was prepared.
            found = torch.cat(parts).cpu().numpy()
        ends = np.cumsum([lengths[each] - skips[each] for each in order])
        by_row = dict(zip(order, np.split(found, ends[:-1]), strict=True))
        return [by_row[each] for each in range(len(rows))]

    def _batches(
        self, lengths: list[int], long_window: int | None, rescaling_length: int | None
    ) -> Iterator[list[int]]:
        """Groups windows of like length."""
        if long_window is not None and FastPath.LONGER_FREQUENCIES not in self.fast_paths:
            lengths = [long_window] * len(lengths)
        batch: list[int] = []
        for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
            if batch:
                width = lengths[batch[0]]
                padding_rescales = long_window is None and width > (rescaling_length or width)
                shortest = width if padding_rescales else width - width // 8
                if lengths[index] < shortest or (len(batch) + 1) * width > self._tuning.batch_tokens:
                    yield batch
                    batch = []
            batch.append(index)
        yield batch

    def _choose_paths(self, batch: Batch) -> None:
        if self._head.can_tile:
            self._try(FastPath.TILED_HEAD, batch.sample(min(batch.width, HEAD_CHECK_LENGTH)))
        if self._alibi is not None:
            self._try(FastPath.LEAN_ALIBI, batch.sample(ALIBI_CHECK_LENGTH))
        if batch.long_window is not None and self._rotary_modules:
            sample = batch.sample(max(1, batch.long_window // 2), batch.long_window)
            self._try(FastPath.LONGER_FREQUENCIES, sample)

    def _is_worth_compiling(self, expected_inputs: int) -> bool:
        if self._tuning.compile is not None:
            return self._tuning.compile
        return self._device.type == "cuda" and self._weights * expected_inputs >= WORK_WORTH_COMPILING

    def _try(self, path: FastPath, batch: Batch) -> None:
        """Takes up a fast path if it gives this batch the losses that it has without. Each gets one try."""
        if path in self._tried:
            return
        self._tried.add(path)
        plain = self._run(batch, self.fast_paths)
        try:
            fast = self._run(batch, self.fast_paths | {path})
            distance = float((fast.to(plain.device) - plain).square().mean().sqrt())
        except Exception as error:
            _warn_of_fall_back(path, f"failed with {type(error).__name__}")
            return
        if distance <= (TOLERANCE_16_BIT if self._head.is_16_bit else TOLERANCE_32_BIT):
            self.fast_paths |= {path}
        elif plain.isfinite().all():
            _warn_of_fall_back(path, f"lies {distance:.2g} nats from the plain one")

    def _or_fall_back(
        self, run: Callable[[Batch, frozenset[FastPath]], torch.Tensor], batch: Batch
    ) -> torch.Tensor:
        """A batch of a new shape may be compiled anew, and that can fail."""
        if FastPath.COMPILED in self.fast_paths:
            try:
                return run(batch, self.fast_paths)
            except Exception as error:
                _warn_of_fall_back(FastPath.COMPILED, f"failed with {type(error).__name__}")
                self.fast_paths -= {FastPath.COMPILED}
        return run(batch, self.fast_paths)

    def _run(self, batch: Batch, paths: frozenset[FastPath]) -> torch.Tensor:
        states = self._kept_states(batch, paths)
        targets = _send(batch.targets, states.device)
        if FastPath.TILED_HEAD in paths:
            return self._head.tiled_losses(states, targets, FastPath.COMPILED in paths)
        return self._head.losses(states, targets)

    def _measure(self, scorers: Sequence["Scorer"], batch: Batch) -> torch.Tensor:
        """The scorers are this one and any reference. Each holds one tile of logits at a time."""
        states = [each._or_fall_back(each._kept_states, batch) for each in scorers]
        is_tiled = all(FastPath.TILED_HEAD in each.fast_paths for each in scorers)
        rows, columns = self._head.tile_shape(states[0], is_tiled)
        targets, parts = _send(batch.targets, states[0].device), []
        for first in range(0, len(targets), rows):
            tiles = [
                scorer._head.tiles(own[first : first + rows], columns, is_tiled)
                for scorer, own in zip(scorers, states, strict=True)
            ]
            parts.append(predictions.measure(targets[first : first + rows], *tiles))
        return torch.cat(parts)

    def _kept_states(self, batch: Batch, paths: frozenset[FastPath]) -> torch.Tensor:
        inputs = batch.ids[:, :-1]
        if batch.long_window is not None and FastPath.LONGER_FREQUENCIES not in paths:
            inputs = np.pad(inputs, [(0, 0), (0, batch.long_window - batch.width)])
        if self._rescaling_length is not None:
            # Dynamic scaling keeps the frequencies of its longest input until it sees a short one.
            self._run_one_token()
        with self._changed_for(batch, paths):
            states = self._states(inputs)[:, : batch.width].flatten(0, 1)
        return states if batch.is_kept.all() else states[_send(np.flatnonzero(batch.is_kept), states.device)]

    @contextmanager
    def _changed_for(self, batch: Batch, paths: frozenset[FastPath]) -> Iterator[None]:
        with ExitStack() as changes:
            if self._alibi is not None and FastPath.LEAN_ALIBI in paths:
                changes.enter_context(self._alibi.installed())
            elif self._tuning.attention_window is not None:
                changes.enter_context(overrides.narrow_attention(self._config, self._tuning.attention_window))
            if self._alibi is not None and self._config.model_type == "mpt":
                # MPT builds its bias for the configured length, and nothing else depends on that.
                length = self._config.max_seq_len + batch.width
                changes.enter_context(overrides.overridden("max_seq_len", [(self._config, length)]))
            if batch.long_window is not None and FastPath.LONGER_FREQUENCIES in paths:
                extra = batch.long_window - batch.width
                changes.enter_context(overrides.longer_frequencies(self._rotary_modules, extra))
            if FastPath.COMPILED in paths:
                if not self._compiled_layers:
                    self._compiled_layers = [
                        (layer, torch.compile(layer.forward)) for layer in _layers(self._model)
                    ]
                changes.enter_context(overrides.overridden("forward", self._compiled_layers))
            yield

    def _states(self, inputs: NDArray[np.int64]) -> torch.Tensor:
        """The output layer's input [row, position, width], without prompt tuning's virtual tokens."""
        return self._head.states(lambda: self._forward(inputs))[:, -inputs.shape[1] :]

    def _forward(self, inputs: NDArray[np.int64]) -> torch.Tensor:
        ids = _send(inputs, self._device)
        return self._model(input_ids=ids, attention_mask=torch.ones_like(ids), use_cache=False).logits

    def _run_one_token(self) -> torch.Tensor:
        return self._forward(np.zeros((1, 1), np.int64))

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        with (
            torch.no_grad(),
            overrides.overridden("training", [(each, False) for each in self._model.modules()]),
        ):
            yield

    @contextmanager
    def _refusing_past_table(self, width: int) -> Iterator[None]:
        """For a family whose table of positions the configuration does not give away."""
        length = architecture.configured_length(self._config)
        try:
            yield
        except (IndexError, ValueError, RuntimeError) as error:
            is_other = isinstance(error, Error | torch.OutOfMemoryError) or "memory" in str(error).lower()
            if is_other or length is None or width <= length:
                raise
            cause = f"the model fails at a window of {width}, past its {length} positions"
            raise refusal(cause, f"give a window of {length} or less") from error

    def _check_causal(self) -> None:
        half = min(PROBE_LENGTH, architecture.largest_window(self._config) or PROBE_LENGTH) // 2
        ids = np.tile(np.arange(2 * half) + 1, (2, 1))
        ids[1, half:] += half
        logits = self._forward(ids)[:, -2 * half :].float()
        change = (logits[0] - logits[1]).abs()
        # Rounding alone moves the logits of a mixture of experts a little.
        if change[:half].mean() > 0.1 * change[half:].mean():
            cause = "this model sees the tokens that it predicts, so it has no perplexity"
            raise refusal(cause, "score a causal model", file=self._model.name_or_path)


def _send(values: NDArray[np.int64], device: torch.device) -> torch.Tensor:
    """A copy from pinned memory does not wait for the work that a GPU has queued."""
    tensor = torch.from_numpy(np.ascontiguousarray(values))
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def _layers(model: Any) -> list[torch.nn.Module]:
    """The repeated blocks. They share their code, so compiling one serves all."""
    stacks = (module for module in model.modules() if isinstance(module, torch.nn.ModuleList))
    return list(
        max(stacks, key=lambda stack: sum(weight.numel() for weight in stack.parameters()), default=[])
    )


def _warn_of_fall_back(path: FastPath, problem: str) -> None:
    warnings.warn(f"earlytok: the {path.value} {problem}, so the plain one is used", stacklevel=1)

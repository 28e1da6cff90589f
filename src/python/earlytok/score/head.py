"""Losses from the input of a model's output layer, with logits in float32 and never all held at once.

In 16 bits a logit of 1,000, as Pythia has, is rounded to a multiple of 4 or 8.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional

# On a CPU small slices and tiles stay in cache; an accelerator needs large ones to keep busy.
CPU_SLICE_LOGITS, DEVICE_SLICE_LOGITS = 8_000_000, 128_000_000
CPU_TILE, DEVICE_TILE = (1024, 1024), (16384, 8192)


class Float32Linear(torch.overrides.TorchFunctionMode):
    """Widens the products of a module, even one with adapters or with weights that are fetched as it runs."""

    def __torch_function__(
        self, function: Any, _types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        if function is not functional.linear:
            return function(*arguments, **(keywords or {}))
        with torch.autocast(arguments[0].device.type, enabled=False):
            wide = {name: _widened(value) for name, value in (keywords or {}).items()}
            return function(*map(_widened, arguments), **wide)


def _widened(tensor: Any) -> Any:
    # A quantised weight is a subclass of Tensor that has a product of its own.
    return tensor.float() if type(tensor) in (torch.Tensor, torch.nn.Parameter) else tensor


@dataclass(frozen=True)
class Squash:
    """What some models do to their logits: they scale them, and then bend them towards a cap."""

    scale: float = 1.0
    cap: float | None = None

    @classmethod
    def of(cls, config: Any) -> "Squash":
        scale = (getattr(config, "logit_scale", None) or 1) / (getattr(config, "logits_scaling", None) or 1)
        return cls(scale, getattr(config, "final_logit_softcapping", None))

    def __call__(self, logits: torch.Tensor) -> torch.Tensor:
        if self.scale != 1:
            logits = logits * self.scale
        return logits if self.cap is None else torch.tanh(logits / self.cap) * self.cap


class Head:
    """A model's output layer and what follows it. run_one_token gives the model's logits on one input."""

    def __init__(
        self, layer: torch.nn.Module | None, config: Any, run_one_token: Callable[[], torch.Tensor]
    ) -> None:
        self._layer: Any = layer or torch.nn.Identity()
        self._run_one_token = run_one_token
        self._squash = Squash.of(config)
        self._compiled_summary = None
        outputs: list[torch.Tensor] = []
        with self._layer.register_forward_hook(lambda _layer, _inputs, output: outputs.append(output)):
            logits = run_one_token()
        self._vocabulary = logits.shape[-1]
        self._is_called = len(outputs) == 1
        self.is_16_bit = (outputs[0] if self._is_called else logits).dtype.itemsize == 2
        self._is_squash_known = self._is_called and self._squash_matches(outputs[0])

    def _squash_matches(self, output: torch.Tensor) -> bool:
        """Whether the model does to logits, large ones too, what its configuration seems to say."""
        ramp = torch.linspace(-2000, 2000, output.shape[-1], device=output.device)[None]
        expected, found = self._squash(ramp), self._finish(ramp.clone()).to(ramp.device)
        return expected.shape == found.shape and torch.allclose(expected, found.float())

    @property
    def can_tile(self) -> bool:
        if not self._is_squash_known or type(self._layer) is not torch.nn.Linear:
            return False
        return type(self._layer.weight) is torch.nn.Parameter and not self._layer.weight.is_meta

    @contextmanager
    def _bypassed(self) -> Iterator[list[torch.Tensor]]:
        """Collects what the model gives its output layer, which then runs on one position only."""
        seen: list[torch.Tensor] = []

        def shorten(_layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> torch.Tensor:
            seen.append(inputs[0])
            return inputs[0][:1, :1]

        with self._layer.register_forward_pre_hook(shorten):
            yield seen

    def states(self, run: Callable[[], torch.Tensor]) -> torch.Tensor:
        """The output layer's input during run() or, for a model that never calls that layer, the logits."""
        if not self._is_called:
            return run()
        with self._bypassed() as seen:
            run()
        return seen[0]

    def _finish(self, raw: torch.Tensor) -> torch.Tensor:
        """A pass over one token lets the model treat the layer's output in its own way."""
        with self._layer.register_forward_hook(lambda *_: raw[None]):
            return self._run_one_token()[0]

    def logits(self, states: torch.Tensor) -> torch.Tensor:
        if not self._is_called:
            return states.float()
        with Float32Linear():
            raw = self._layer(states).float()
        is_last = self._is_squash_known and self._squash == Squash()
        return raw if is_last else self._finish(raw).float()

    def tile_shape(self, states: torch.Tensor, is_tiled: bool) -> tuple[int, int]:
        """How many rows and columns of logits to hold at once."""
        if is_tiled:
            return CPU_TILE if self._layer.weight.is_cpu else DEVICE_TILE
        most_rows = max(1, (CPU_SLICE_LOGITS if states.is_cpu else DEVICE_SLICE_LOGITS) // self._vocabulary)
        # A power of two fills the tiles of a matrix product.
        return 1 << (most_rows.bit_length() - 1), self._vocabulary

    def tiles(self, states: torch.Tensor, columns: int, is_tiled: bool) -> Iterator[torch.Tensor]:
        """The logits of some rows, so many columns at a time."""
        return map(self._squash, self._products(states, columns)) if is_tiled else iter([self.logits(states)])

    def _products(self, states: torch.Tensor, columns: int) -> Iterator[torch.Tensor]:
        weight, bias = self._layer.weight, self._layer.bias
        states = states.to(weight.device)
        for first in range(0, len(weight), columns):
            with torch.autocast(weight.device.type, enabled=False):
                logits = _float32_product(states, weight[first : first + columns])
            if bias is not None:
                logits += bias[first : first + columns]
            yield logits

    def losses(self, states: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """The plain way: a few rows of whole logits at a time."""
        rows, _ = self.tile_shape(states, is_tiled=False)
        parts = []
        for some_states, some_targets in zip(states.split(rows), targets.split(rows), strict=True):
            logits = self.logits(some_states)
            parts.append(functional.cross_entropy(logits, some_targets.to(logits.device), reduction="none"))
        return torch.cat(parts)

    def tiled_losses(self, states: torch.Tensor, targets: torch.Tensor, compiled: bool) -> torch.Tensor:
        """The fast way: each tile of logits is reduced to three numbers a row as soon as it is made."""
        if compiled and self._compiled_summary is None:
            self._compiled_summary = torch.compile(_summary)
        summary: Any = self._compiled_summary if compiled else _summary
        device = self._layer.weight.device
        rows, columns = self.tile_shape(states, is_tiled=True)
        targets, parts = targets.to(device), []
        with torch.autocast(device.type, enabled=False):
            for some_states, some_targets in zip(states.split(rows), targets.split(rows), strict=True):
                tiles = [
                    summary(logits, some_targets - index * columns, self._squash)
                    for index, logits in enumerate(self._products(some_states, columns))
                ]
                parts.append(_combined_losses(torch.stack(tiles, dim=1), some_targets // columns))
        return torch.cat(parts)


def _float32_product(states: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    if weight.is_cuda and weight.dtype.itemsize == 2 and states.dtype == weight.dtype:
        # Tensor cores add in float32 anyway, so this has the speed of 16 bits.
        return torch.mm(states, weight.T, out_dtype=torch.float32)
    return states.float() @ weight.float().T


def _summary(logits: torch.Tensor, targets: torch.Tensor, squash: Squash) -> torch.Tensor:
    """Each row's largest logit, its sum of exponentials below that, and its target's logit if it is here."""
    logits = squash(logits)
    largest = logits.amax(dim=1, keepdim=True)
    total = (logits - largest).exp_().sum(dim=1, keepdim=True)
    target = logits.gather(1, targets.clamp(0, logits.shape[1] - 1)[:, None])
    return torch.cat([largest, total, target], dim=1)


def _combined_losses(tiles: torch.Tensor, target_tiles: torch.Tensor) -> torch.Tensor:
    """From summaries [row, tile, 3]. Large logits are subtracted first, so small losses keep their digits."""
    largest, totals, targets = tiles.unbind(dim=2)
    peak = largest.amax(dim=1, keepdim=True)
    total = (totals * (largest - peak).exp()).sum(dim=1)
    return total.log() + (peak - targets.gather(1, target_tiles[:, None]))[:, 0]

"""Per-token losses from a transformers causal model, without ever holding a window's full logits."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from earlytok.errors import refusal

from . import architecture
from .backend import storable, window_ids
from .texts import Document
from .windows import Windows, kept

# On a CPU small batches and slices stay in cache; an accelerator needs large ones to keep busy.
CPU_BATCH_TOKENS, DEVICE_BATCH_TOKENS = 1024, 16384
CPU_SLICE_LOGITS, DEVICE_SLICE_LOGITS = 8_000_000, 128_000_000
PROBE_LENGTH = 8


def default_batch_tokens(device: torch.device) -> int:
    return CPU_BATCH_TOKENS if device.type == "cpu" else DEVICE_BATCH_TOKENS


class Scorer:
    """Runs a model on windows."""

    def __init__(self, model: Any, batch_tokens: int) -> None:
        self._was_training = model.training
        self.model = model.eval()
        self.config = model.config.get_text_config()
        on_cpu = model.device.type == "cpu"
        self.batch_tokens = batch_tokens
        self._rescaling_length = architecture.rescaling_length(self.config)
        self._head = model.get_output_embeddings() or torch.nn.Identity()
        self._probe()
        most_rows = max(1, (CPU_SLICE_LOGITS if on_cpu else DEVICE_SLICE_LOGITS) // self.vocabulary)
        # A power of two fills the tiles of a matrix product.
        self._slice_rows = 1 << (most_rows.bit_length() - 1)

    def close(self) -> None:
        self.model.train(self._was_training)

    def losses(
        self, documents: Sequence[Document], windows: Windows, window_bos: int | None, long_window: int | None
    ) -> NDArray[np.float32]:
        """The kept losses of the windows in nats, end to end."""
        parts: dict[int, NDArray[np.float32]] = {}
        for batch in self._batches(windows["length"].tolist()):
            losses = self._batch_losses(documents, windows[batch], window_bos, long_window)
            parts.update(zip(batch, np.split(losses, kept(windows[batch]).cumsum()[:-1]), strict=True))
        return np.concatenate([parts[index] for index in range(len(windows))])

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Groups windows of like length. Padding follows the text, where a causal model cannot see it."""
        batch: list[int] = []
        for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
            if batch:
                width = lengths[batch[0]]
                shortest = width if self._rescales(width) else width - width // 8
                if lengths[index] < shortest or (len(batch) + 1) * width > self.batch_tokens:
                    yield batch
                    batch = []
            batch.append(index)
        yield batch

    def _rescales(self, width: int) -> bool:
        return self._rescaling_length is not None and width > self._rescaling_length

    @torch.inference_mode()
    def _batch_losses(
        self, documents: Sequence[Document], windows: Windows, window_bos: int | None, long_window: int | None
    ) -> NDArray[np.float32]:
        width = long_window or int(windows["length"].max())
        ids = np.zeros((len(windows), width + 1), np.int64)
        for row, values in enumerate(window_ids(documents, windows, window_bos)):
            ids[row, : len(values)] = values
        columns = np.arange(width)
        is_kept = (columns >= windows["skip"][:, None]) & (columns < windows["length"][:, None])
        if self._rescaling_length is not None:
            # Dynamic scaling keeps the frequencies of its longest input until it sees a short one.
            self._forward(torch.zeros(1, 1, dtype=torch.long))
        states = self._states(torch.from_numpy(ids[:, :-1])).flatten(0, 1)
        cells = torch.from_numpy(np.flatnonzero(is_kept)).to(states.device)
        targets = torch.from_numpy(ids[:, 1:][is_kept]).to(states.device)
        losses = torch.empty(len(cells), dtype=torch.float32, device=states.device)
        for first in range(0, len(cells), self._slice_rows):
            part = slice(first, first + self._slice_rows)
            logits = self._logits(states[cells[part]]).float()
            wanted = targets[part].to(logits.device)
            losses[part] = torch.nn.functional.cross_entropy(logits, wanted, reduction="none")
        return storable(losses.cpu().numpy())

    def _forward(self, ids: torch.Tensor) -> torch.Tensor:
        ids = ids.to(self.model.device).contiguous()
        logits: torch.Tensor = self.model(ids, attention_mask=torch.ones_like(ids), use_cache=False).logits
        return logits

    @contextmanager
    def _head_input(self, replacement: torch.Tensor | None = None) -> Iterator[list[torch.Tensor]]:
        """Collects what the model gives its output layer, which gets replacement or else one position."""
        seen: list[torch.Tensor] = []

        def swap(_module: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> torch.Tensor:
            seen.append(inputs[0])
            return inputs[0][:1, :1] if replacement is None else replacement

        with self._head.register_forward_pre_hook(swap):
            yield seen

    def _states(self, ids: torch.Tensor) -> torch.Tensor:
        """The output layer's input or, for a model that never calls that layer, the logits."""
        with self._head_input() as seen:
            logits = self._forward(ids)
        return seen[0] if seen else logits

    def _logits(self, states: torch.Tensor) -> torch.Tensor:
        if self._head_is_last:
            logits: torch.Tensor = self._head(states)
            return logits
        # The model caps or scales its logits. A pass over one token lets it do so in its own way.
        with self._head_input(states[None]):
            return self._forward(torch.zeros(1, 1, dtype=torch.long))[0]

    @torch.inference_mode()
    def _probe(self) -> None:
        """Finds out what follows the output layer, and that the model cannot see ahead."""
        half = min(PROBE_LENGTH, architecture.largest_window(self.config) or PROBE_LENGTH) // 2
        ids = torch.arange(2 * half).repeat(2, 1) + 1
        ids[1, half:] += half
        outputs: list[torch.Tensor] = []
        with self._head.register_forward_hook(lambda _module, _inputs, out: outputs.append(out.clone())):
            logits = self._forward(ids).float()
        self.vocabulary = logits.shape[-1]
        if not outputs:
            self._head = torch.nn.Identity()
        self._head_is_last = not outputs or torch.equal(outputs[0].float().to(logits.device), logits)

        change = (logits[0] - logits[1]).abs()
        # Rounding alone moves the logits of a mixture of experts a little.
        if change[:half].mean() > 0.1 * change[half:].mean():
            cause = "this model sees the tokens that it predicts, so it has no perplexity"
            raise refusal(cause, "score a causal model", file=self.model.name_or_path)

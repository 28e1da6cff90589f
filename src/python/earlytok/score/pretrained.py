"""A transformers model behind the interface that jobs use."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from . import architecture
from .backend import Limits, digest
from .loading import Checkpoint, advice_on_memory
from .model import Scorer, default_batch_tokens
from .texts import Document
from .windows import Windows


class Loaded:
    """A model that the caller holds, and may be training. It has the members of a Checkpoint."""

    def __init__(self, model: Any, tokenizer: Any, batch_tokens: int | None) -> None:
        # A pass through the wrapper would wait for the other ranks.
        if isinstance(model, torch.nn.parallel.DistributedDataParallel | torch.nn.DataParallel):
            model = model.module
        self._model = model
        self.tokenizer = tokenizer
        self.config = model.config.get_text_config()
        self.name = model.name_or_path or self.config.model_type
        self.train_length = architecture.train_length(self.config)
        self.precision = str(model.dtype).removeprefix("torch.")
        self.facts: dict[str, object] = {}
        self.batch_tokens = batch_tokens or default_batch_tokens(model.device)

    def fingerprint(self) -> str:
        """Of the settings and a sample of each weight."""
        weights = (weight.detach().flatten() for weight in self._model.parameters() if not weight.is_meta)
        samples = [
            weight[:: max(1, len(weight) // 1021)].float().cpu().numpy().tobytes() for weight in weights
        ]
        return digest(self.config.to_json_string(), self.precision, samples)

    def load(self) -> Any:
        return self._model


@dataclass
class _Weights:
    """What a model shares with those that serving() makes of it."""

    scorer: Scorer | None = None
    expected_inputs: int = 0


@dataclass(frozen=True)
class TransformersModel:
    """See backend.Model. With a long_window, every window takes the rotary frequencies of that one."""

    source: Checkpoint | Loaded
    long_window: int | None = None
    _weights: _Weights = field(default_factory=_Weights)

    @property
    def name(self) -> str:
        return self.source.name if self.long_window is None else f"{self.source.name}@{self.long_window}"

    @property
    def tokenizer(self) -> Any:
        return self.source.tokenizer

    @property
    def limits(self) -> Limits:
        config = self.source.config
        return Limits(
            vocabulary=getattr(config, "vocab_size", None),
            largest_window=self.long_window or architecture.largest_window(config),
            train_length=self.source.train_length,
            offered_length=architecture.offered_length(config),
        )

    @property
    def batch_tokens(self) -> int:
        return self.source.batch_tokens

    def fingerprint(self) -> str:
        return digest(self.source.fingerprint(), self.long_window)

    def metadata(self, window: int) -> dict[str, object]:
        facts = {
            "model": self.name,
            "tokenizer": self.tokenizer.name_or_path or None,
            "precision": self.source.precision,
            **architecture.describe(self.source.config),
            "train_length": self.source.train_length,
            "prefixes": None if self.has_prefixes(window) else "no",
            "frequencies_of_window": self.long_window,
            **self.source.facts,
        }
        return {key: value for key, value in facts.items() if value is not None}

    def has_prefixes(self, window: int) -> bool:
        return self.long_window is not None or architecture.has_prefixes(self.source.config, window)

    def serving(self, long_window: int) -> "TransformersModel":
        is_fixed = architecture.has_prefixes(self.source.config, long_window)
        return replace(self, long_window=None if is_fixed else long_window)

    def expect(self, inputs: int) -> None:
        self._weights.expected_inputs = inputs

    def losses(
        self, documents: Sequence[Document], windows: Windows, window_bos: int | None = None
    ) -> NDArray[np.float32]:
        self.limits.check_window(int(windows["length"].max()))
        with advice_on_memory():
            if self._weights.scorer is None:
                self._weights.scorer = Scorer(self.source.load(), self.batch_tokens)
            return self._weights.scorer.losses(documents, windows, window_bos, self.long_window)

    def close(self) -> None:
        if self._weights.scorer is not None:
            self._weights.scorer.close()
            self._weights.scorer = None

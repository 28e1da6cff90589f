"""The back end for transformers models."""

import gc
from collections.abc import Sequence
from typing import Any

from . import architecture
from .backend import Ids, Limits, Losses, Measured
from .loading import Checkpoint, Loaded, advice_on_memory
from .model import Scorer


class TransformersBackend:
    def __init__(self, source: Checkpoint | Loaded) -> None:
        config, largest = source.config, architecture.largest_window(source.config)
        self.name = source.name
        self.limits = Limits(
            vocabulary=getattr(config, "vocab_size", None),
            largest_window=None if largest is None else largest - source.virtual_tokens,
            train_length=source.train_length,
            offered_length=architecture.offered_length(config),
        )
        self.batch_tokens = source.tuning.batch_tokens
        self.rescaling_length = architecture.rescaling_length(config, source.virtual_tokens)
        self.scorer: Scorer | None = None
        self._source = source
        self._expected_inputs = 0

    @property
    def tokenizer(self) -> Any:
        return self._source.tokenizer

    def fingerprint(self) -> str:
        return self._source.fingerprint()

    def facts(self) -> dict[str, object]:
        source = self._source
        return {**architecture.describe(source.config), "precision": source.precision, **source.facts}

    def expect(self, inputs: int) -> None:
        self._expected_inputs = inputs

    def losses(self, rows: Sequence[Ids], skips: Sequence[int], long_window: int | None) -> list[Losses]:
        with advice_on_memory():
            return self._loaded().losses(rows, skips, long_window, self._expected_inputs)

    def spell_vocabulary(self) -> object:
        return self.tokenizer.get_vocab()

    def measure(
        self,
        rows: Sequence[Ids],
        skips: Sequence[int],
        long_window: int | None,
        reference: "TransformersBackend | None",
    ) -> list[Measured]:
        with advice_on_memory():
            other = None if reference is None else reference._loaded()
            return self._loaded().measure(rows, skips, long_window, self._expected_inputs, other)

    def _loaded(self) -> Scorer:
        if self.scorer is None:
            self.scorer = Scorer(self._source.load(), self._source.tuning)
        return self.scorer

    def close(self) -> None:
        if self.scorer is not None:
            self.scorer = None
            # The scorer and its parts refer to each other, and the next model may need their memory.
            gc.collect()

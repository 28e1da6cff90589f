"""Captures per-token losses from lm-evaluation-harness, which itself keeps one number a document.

    python -m earlytok.harness --model earlytok --model_args pretrained=gpt2,dump=run.h5 --tasks wikitext

That is the harness's own command, with one more model type: `hf` with the argument `dump`. The harness cuts
the windows and runs the model, and its results do not change.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lm_eval.api.registry import register_model
from lm_eval.models.huggingface import HFLM
from numpy.typing import NDArray

from .errors import refusal
from .score import architecture, shards
from .score.backend import storable
from .score.spelling import spell
from .score.texts import token_sizes
from .writer import Writer

DOUBLED_START = (
    "earlytok: the harness gave each document two start tokens and scored the second, which can raise the "
    "early losses; add add_bos_token=False to --model_args"
)


class _Window:
    """One of the harness's requests: it feeds inputs and scores the last len(targets) predictions."""

    def __init__(self, context: list[int], targets: list[int], max_length: int) -> None:
        self.inputs = torch.tensor((context + targets)[-(max_length + 1) : -1], dtype=torch.int32)
        self.targets = np.array(targets, np.int32)
        self.losses: NDArray[np.float32] | None = None

    def take(self, inputs: torch.Tensor, logits: torch.Tensor) -> None:
        """Keeps its losses if it is in the batch, which the harness reorders and pads on the right."""
        end = len(self.inputs)
        if self.losses is not None or end > inputs.shape[1]:
            return
        rows = (inputs[:, :end] == self.inputs).all(dim=1).nonzero()
        if len(rows):
            # Prompt tuning puts logits of virtual tokens first.
            end += logits.shape[1] - inputs.shape[1]
            scored = logits[int(rows[0]), end - len(self.targets) : end].float()
            targets = torch.from_numpy(self.targets).to(scored.device, torch.long)
            losses = torch.nn.functional.cross_entropy(scored, targets, reduction="none")
            self.losses = storable(losses.cpu().numpy())


@register_model("earlytok")
class CapturingLM(HFLM):
    """The harness's Hugging Face model, which also writes its loglikelihood_rolling requests to dump."""

    def __init__(self, *arguments: Any, dump: str | Path | None = None, **keywords: Any) -> None:
        if dump is None:
            raise refusal("there is no file to write", "add dump=run.h5 to --model_args")
        self._dump = Path(dump)
        shards.check_replaceable(self._dump)
        self._captured: list[_Window] | None = None
        self._in_flight: list[_Window] = []
        super().__init__(*arguments, **keywords)
        if self.backend != "causal" or self.world_size > 1:
            raise refusal(
                "capture needs a causal model in one process", "use earlytok-score for several GPUs"
            )

    def loglikelihood_rolling(self, requests: list[Any], disable_tqdm: bool = False) -> list[float]:
        if self.cache_hook.dbdict is not None:
            raise refusal("cached documents would be missing from the dump", "leave out --use_cache")
        self._captured = []
        try:
            totals: list[float] = super().loglikelihood_rolling(requests, disable_tqdm)
            self._write(requests, iter(self._captured))
        finally:
            self._captured = None
        return totals

    def _loglikelihood_tokens(self, requests: list[Any], *arguments: Any, **keywords: Any) -> Any:
        if self._captured is not None:
            self._in_flight = [_Window(context, targets, self.max_length) for _, context, targets in requests]
            self._captured += self._in_flight
        try:
            return super()._loglikelihood_tokens(requests, *arguments, **keywords)
        finally:
            self._in_flight = []

    def _model_call(self, inps: torch.Tensor, *arguments: Any, **keywords: Any) -> torch.Tensor:
        logits: torch.Tensor = super()._model_call(inps, *arguments, **keywords)
        inputs = inps.cpu()
        for window in self._in_flight:
            window.take(inputs, logits)
        return logits

    def _write(self, requests: list[Any], windows: Iterator[_Window]) -> None:
        has_groups = len({request.task_name for request in requests}) > 1
        with Writer(
            self._dump, model=self.model.name_or_path, tokenizer=self.tokenizer.name_or_path
        ) as writer:
            writer.set(window=self.max_length, stride=self.max_length, bos="document")
            config = self.model.config.get_text_config()
            writer.set(**architecture.describe(config))
            if self.max_length > (architecture.rescaling_length(config) or self.max_length):
                writer.set(prefixes="no")
            if self._doubles_start():
                writer.set(bos="doubled")
                warnings.warn(DOUBLED_START, stacklevel=1)
            # A task with `repeats` asks for a document more than once.
            written, used = set(), set()
            for request in requests:
                name, fields = f"{request.task_name}/{request.doc_id}", self._fields(request.args[0], windows)
                if fields and name not in written:
                    writer.append(doc=name, group=request.task_name if has_groups else None, **fields)
                    written.add(name)
                    used.update(fields["token"].tolist())
            writer.spell(spell(self.tokenizer, used))

    def _doubles_start(self) -> bool:
        """The harness puts its prefix token before each document, even if the tokenizer has added one."""
        return bool(self.tok_encode("a")[0] == self.prefix_token_id)

    def _fields(self, text: str, windows: Iterator[_Window]) -> dict[str, NDArray[Any]]:
        """Takes one document's windows."""
        ids = self.tok_encode(text)
        losses, contexts, done = [], [], 0
        while done < len(ids):
            window = next(windows, None)
            if window is None or window.losses is None or not _continues(ids, done, window.targets):
                cause = "this version of the harness cuts or runs its windows in an unknown way"
                raise refusal(cause, "use earlytok-score")
            losses.append(window.losses)
            contexts.append(np.arange(len(window.inputs), dtype=np.int32)[-len(window.targets) :] + 1)
            done += len(window.targets)
        if not ids:
            return {}
        fields: dict[str, NDArray[Any]] = {
            "nll": np.concatenate(losses),
            "pos": np.arange(len(ids)) + 1,
            "context": np.concatenate(contexts),
            "token": np.array(ids, np.int32),
        }
        return fields | ({"bytes": self._sizes(text, ids)} if self.tokenizer.is_fast else {})

    def _sizes(self, text: str, ids: list[int]) -> NDArray[np.int32]:
        """The harness may or may not let the tokenizer add special tokens, which it then scores too."""
        for special in (False, True):
            encoded = self.tokenizer(
                text, add_special_tokens=special, return_offsets_mapping=True, verbose=False
            )
            if encoded["input_ids"] == ids:
                return token_sizes(text, [end for _, end in encoded["offset_mapping"]])
        raise refusal("the harness changed the text before it tokenised it", "use earlytok-score")


def _continues(ids: list[int], done: int, targets: NDArray[np.int32]) -> bool:
    return np.array_equal(ids[done : done + len(targets)], targets)


if __name__ == "__main__":
    from lm_eval.__main__ import cli_evaluate

    cli_evaluate()

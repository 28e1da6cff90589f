"""Trains each model of a recipe, and has earlytok's scorer turn it into dumps."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch
from earlytok.score import Text, score
from earlytok.score.backend import Ids, Limits, Losses, Model
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerFast

from .corpus import BOS_TEXT, Corpus, load_corpus
from .hardware import default_device, tune_cpu
from .model import LanguageModel
from .recipe import Recipe, Run
from .train import train


@dataclass
class TrainedModel:
    """One of the study's models, as a Backend of the scorer."""

    network: LanguageModel
    name: str
    tokenizer: Any
    limits: Limits
    batch_tokens: int
    rescaling_length: int | None = None

    def __post_init__(self) -> None:
        # Training again may round differently, so no saved loss is ever taken for this model's.
        self._fingerprint = uuid4().hex

    def fingerprint(self) -> str:
        return self._fingerprint

    def facts(self) -> dict[str, object]:
        return {}

    def expect(self, inputs: int) -> None:
        """There is nothing to prepare."""

    def close(self) -> None:
        """The weights exist only in memory, so they stay."""

    @torch.inference_mode()
    def losses(self, rows: Sequence[Ids], skips: Sequence[int], long_window: int | None) -> list[Losses]:
        device, least_skip = self.network.embedding.weight.device, min(skips)
        # Padding follows the text, where a causal model cannot see it.
        windows = pad_sequence([torch.tensor(row).long() for row in rows], batch_first=True).to(device)
        batches = windows.split(max(1, self.batch_tokens // (windows.shape[1] - 1)))
        with torch.autocast(device.type, torch.float16, enabled=device.type == "cuda"):
            losses = torch.cat([self.network(batch, least_skip) for batch in batches]).cpu().numpy()
        return [
            each[skip - least_skip : len(row) - 1 - least_skip]
            for each, row, skip in zip(losses, rows, skips, strict=True)
        ]


def make_dumps(recipe: Recipe, texts: Path, folder: Path, device: str | None, threads: int) -> None:
    """A model whose dumps are all in the folder is not trained again."""
    tune_cpu(threads)
    folder.mkdir(parents=True, exist_ok=True)
    corpus = load_corpus(texts, recipe, folder / "tokenizer.json")
    tokens = corpus.training_tokens.to(device or default_device())
    for model, group in groupby(recipe.runs(), lambda run: (run.method, run.length, run.seed)):
        runs = list(group)
        if all((folder / run.file_name).exists() for run in runs):
            continue
        # Dumps of two trainings must never stand side by side.
        for run in runs:
            (folder / run.file_name).unlink(missing_ok=True)
        network = train(recipe, *model, tokens)
        for run in runs:
            write_dump(recipe, corpus, network, run, folder)


def write_dump(recipe: Recipe, corpus: Corpus, network: LanguageModel, run: Run, folder: Path) -> None:
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=corpus.tokenizer, bos_token=BOS_TEXT, name_or_path=f"bpe-{recipe.vocabulary}"
    )
    limits = Limits(recipe.vocabulary, train_length=run.length)
    backend = TrainedModel(network, f"{run.method}-{run.length}", tokenizer, limits, recipe.step_tokens)
    score(
        Model(backend),
        None,
        [Text(name, text) for name, text in corpus.held_out.items()],
        folder / run.file_name,
        window=run.protocol.window,
        stride=None if run.protocol.is_sample else run.protocol.stride,
        sample=run.protocol.is_sample,
        bos="document",
        max_tokens=recipe.document_tokens,
        metadata={"position_method": run.method.partition("_")[0], "heads": recipe.heads, "seed": run.seed},
        progress=False,
    )

"""Turns trained models into dumps. A dump that the work folder holds already is not scored again."""

import math
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path

import earlytok
import torch
from torch import Tensor
from torch.nn import functional

from .corpus import VOCABULARY_SIZE, load_corpus
from .design import Design, Run
from .model import HEADS, LanguageModel, token_losses
from .store import load_model

BATCH_TOKENS = 2048


def score_runs(design: Design, runs: Iterable[Run], device: torch.device) -> None:
    corpus = load_corpus(design.work)
    token_bytes = corpus.token_bytes().to(torch.uint8)
    held_out = cache(corpus.held_out)
    for run in runs:
        path = design.dump(run)
        if not path.exists():
            print(f"scoring {path}", flush=True)
            model = load_model(design.work, run.method, run.seed, design.recipe, device)
            documents = dict(islice(held_out(run.domain).items(), design.documents))
            _write_dump(path, model, run, documents, token_bytes)


def _write_dump(
    path: Path, model: LanguageModel, run: Run, documents: dict[str, Tensor], token_bytes: Tensor
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with earlytok.Writer(
        path,
        model=run.method,
        position_method=run.method.partition("_")[0],
        train_length=model.train_length,
        heads=HEADS,
        seed=run.seed,
        tokenizer=f"python-docs-bpe-{VOCABULARY_SIZE}",
        window=run.window,
        stride=run.stride,
    ) as dump:
        for name, ids in documents.items():
            starts, windows, nll = _score_document(model, ids, run.window, run.stride)
            targets = windows[:, 1:]
            dump.append(nll=nll, token=targets.short(), bytes=token_bytes[targets], doc=name, start=starts)


def _score_document(model: LanguageModel, ids: Tensor, window: int, stride: int) -> tuple[Tensor, ...]:
    """Every position of windows that go on starting up to the document's end. Cells past it are NaN."""
    scores = len(ids) - 1
    starts = torch.arange(0, scores, stride)
    # Padding follows the text, where a causal model cannot see it.
    windows = functional.pad(ids, (0, window)).unfold(0, window + 1, stride)[: len(starts)]
    batches = windows.split(max(1, BATCH_TOKENS // window))
    nll = torch.cat([token_losses(model, batch) for batch in batches])
    return starts, windows, nll.masked_fill(starts[:, None] + torch.arange(window) >= scores, math.nan)

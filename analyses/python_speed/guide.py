"""The method of the transformers guide "Perplexity of fixed-length models"."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

IGNORED = -100


class Pass(NamedTuple):
    mean: float  # the model's own loss
    scored: int  # the tokens that it is the mean of
    weight: int  # what the guide multiplies it by


def passes(model: Any, ids: torch.Tensor, window: int, stride: int) -> Iterator[Pass]:
    """One forward pass a window, with labels on the tokens that no earlier window held."""
    covered = start = 0
    while covered < len(ids):
        inputs = ids[None, start : start + window]
        labels = inputs.masked_fill(torch.arange(inputs.shape[1]) < covered - start, IGNORED)
        with torch.no_grad():
            mean = model(inputs, labels=labels).loss.item()
        is_labelled = labels[0] != IGNORED
        yield Pass(mean, int(is_labelled[1:].sum()), int(is_labelled.sum()) - 1)
        covered, start = start + inputs.shape[1], start + stride

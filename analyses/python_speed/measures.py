"""Recording every measure against a reference: the scorer, and the plain loop over whole softmaxes."""

import copy
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from earlytok.score import score
from transformers import AutoModelForCausalLM, AutoTokenizer

from analyses.texts import austen_chapters

NAME, WINDOW = "distilbert/distilgpt2", 1024


def quantised(model: Any, levels: int = 127) -> Any:
    """Each matrix of the blocks is rounded to 8 bits, with a scale for each column."""
    result = copy.deepcopy(model)
    for weight in result.base_model.h.parameters():
        if weight.ndim == 2:
            step = weight.data.abs().amax(dim=0) / levels
            weight.data = (weight.data / step).round() * step
    return result


def plain_loop(model: Any, reference: Any, ids: torch.Tensor) -> list[torch.Tensor]:
    found = []
    for inputs, targets in zip(ids[:-1].split(WINDOW), ids[1:].split(WINDOW), strict=True):
        with torch.no_grad():
            own, other = (each(inputs[None]).logits[0].log_softmax(dim=1) for each in (model, reference))
        best = own.argmax(dim=1)
        loss, entropy = -own.gather(1, targets[:, None])[:, 0], -(own.exp() * own).sum(dim=1)
        kl = (other.exp() * (other - own)).sum(dim=1)
        found.append(torch.stack([loss, entropy, best == targets, kl, best == other.argmax(dim=1)]))
    return found


def contenders(folder: Path, tokens: int) -> dict[str, Callable[[], object]]:
    torch.set_num_threads(1)
    reference, tokenizer = AutoModelForCausalLM.from_pretrained(NAME), AutoTokenizer.from_pretrained(NAME)
    model, text = quantised(reference), austen_chapters()["emma/01"]
    ids = torch.tensor(tokenizer(text, verbose=False).input_ids[: tokens + 1])
    scorer = partial(score, model, tokenizer, text, folder / "run.h5", window=WINDOW, progress=False)
    return {
        "scorer": partial(
            scorer,
            bos="none",
            max_tokens=len(ids) - 1,
            measure="entropy,correct",
            reference=(reference, tokenizer),
        ),
        "plain loop": partial(plain_loop, model, reference, ids),
    }

"""Scores GPT-2 on long documents, with all positions kept."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from earlytok.score import Text, score
from earlytok.score.windows import Protocol
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.pytorch_utils import Conv1D

from analyses.texts import long_documents

from .gpt2 import MODEL, dump

DOCUMENT_TOKENS = 2048
# Enough characters for DOCUMENT_TOKENS tokens in either domain.
LEAST_CHARACTERS = 12_000


def mixed_precision_model() -> Any:
    """GPT-2 with its matrices in bfloat16, for use under autocast.

    GPT-2's logits lie near -100, where bfloat16 has steps of 0.5. Taking the mean row from the output matrix
    centres them, and changes no probability.
    """
    # The same function as GPT-2's own activation, in one kernel.
    model = AutoModelForCausalLM.from_pretrained(MODEL, activation_function="gelu_pytorch_tanh")
    output = model.lm_head.weight.detach()
    model.lm_head.weight = torch.nn.Parameter((output - output.mean(0)).bfloat16())
    for module in model.modules():
        if isinstance(module, Conv1D):
            module.bfloat16()
    return model


def make_dumps(folder: Path, protocols: Sequence[Protocol], documents_a_domain: int) -> list[Path]:
    """A dump for each protocol. Those that the folder has already are not scored again."""
    documents = long_documents(documents_a_domain, LEAST_CHARACTERS)
    texts = [Text(name, text, group=name.partition("/")[0]) for name, text in documents.items()]
    folder.mkdir(parents=True, exist_ok=True)
    model, tokenizer = mixed_precision_model(), AutoTokenizer.from_pretrained(MODEL)
    for protocol in protocols:
        if dump(folder, protocol).exists():
            continue
        with torch.autocast("cpu", torch.bfloat16):
            score(
                model,
                tokenizer,
                texts,
                dump(folder, protocol),
                window=protocol.window,
                stride=None if protocol.is_sample else protocol.stride,
                sample=protocol.is_sample,
                all_positions=True,
                max_tokens=DOCUMENT_TOKENS,
                metadata={"model": "gpt2", "tokenizer": MODEL, "precision": "mixed bfloat16"},
            )
    return [dump(folder, protocol) for protocol in protocols]

"""Scores GPT-2 on long documents with all positions kept, so that two dumps hold every trial."""

from pathlib import Path
from typing import Any

import torch
from earlytok.score import Text, score
from earlytok.score.windows import Protocol
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.pytorch_utils import Conv1D

from analyses.position_methods.sources import austen_chapters, python_docs

MODEL = "openai-community/gpt2"
DOCUMENT_TOKENS = 2048
DOCUMENTS_A_DOMAIN = 12
# Enough characters for DOCUMENT_TOKENS tokens in either domain.
LEAST_CHARACTERS = 12_000
LONG = Protocol(1024, 128, all_positions=True)
SHORT = Protocol(128, 8, all_positions=True)


def texts(count: int) -> list[Text]:
    """The beginnings of long documents, evenly spaced by name in each domain."""
    found = []
    for group, pages in (("austen", austen_chapters()), ("python", python_docs())):
        names = [name for name in sorted(pages) if len(pages[name]) >= LEAST_CHARACTERS]
        chosen = [names[index * len(names) // count] for index in range(count)]
        found += [Text(f"{group}/{name}", pages[name][: 2 * LEAST_CHARACTERS], group) for name in chosen]
    return found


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


def dumps(folder: Path, count: int = DOCUMENTS_A_DOMAIN) -> tuple[Path, Path]:
    """The dumps of LONG and SHORT in folder. Whatever is missing is scored first."""
    long, short = (folder / f"gpt2_{protocol.label}.h5" for protocol in (LONG, SHORT))
    if missing := {path: each for path, each in ((long, LONG), (short, SHORT)) if not path.exists()}:
        folder.mkdir(parents=True, exist_ok=True)
        model, tokenizer = mixed_precision_model(), AutoTokenizer.from_pretrained(MODEL)
        metadata = {"model": "gpt2", "tokenizer": MODEL, "precision": "mixed bfloat16"}
        for path, protocol in missing.items():
            with torch.autocast("cpu", torch.bfloat16):
                score(
                    model,
                    tokenizer,
                    texts(count),
                    path,
                    window=protocol.window,
                    stride=protocol.stride,
                    all_positions=True,
                    max_tokens=DOCUMENT_TOKENS,
                    metadata=metadata,
                )
    return long, short

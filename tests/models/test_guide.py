"""The scorer against the method of the transformers guide."""

import math

import earlytok
import h5py
import numpy as np
import pytest
import torch
from earlytok.score import score

from analyses.python_speed.guide import passes

WINDOW = 1024


def guide(distilgpt2, text, stride):
    """The guide's own perplexity, that with each window weighted by its tokens, and the tokens."""
    model, tokenizer = distilgpt2
    ids = torch.tensor(tokenizer(text, verbose=False).input_ids)
    means, scored, weights = zip(*passes(model, ids, WINDOW, stride), strict=True)
    return (
        math.exp(np.average(means, weights=weights)),
        math.exp(np.average(means, weights=scored)),
        sum(scored),
    )


def test_stride_of_half_the_window(distilgpt2, real_texts, tmp_path):
    text = "".join(real_texts)
    printed, by_token, tokens = guide(distilgpt2, text, WINDOW // 2)
    # The guide's window counts the last target too, so its largest context is one less.
    score(*distilgpt2, text, tmp_path / "run.h5", window=WINDOW - 1, stride=WINDOW // 2, bos="none")
    ours = earlytok.ppl(tmp_path / "run.h5").runs[0]
    print(f"\nguide {printed:.6f}, by token {by_token:.6f}, ours {ours.ppl:.6f} on {ours.tokens} tokens")
    assert ours.tokens == tokens
    assert ours.ppl == pytest.approx(by_token, rel=1e-5)


def test_stride_of_the_window(distilgpt2, real_texts, tmp_path):
    text = "".join(real_texts)
    printed, _, tokens = guide(distilgpt2, text, WINDOW)
    score(*distilgpt2, text, tmp_path / "run.h5", window=WINDOW, bos="none")
    everything = earlytok.ppl(tmp_path / "run.h5").runs[0]
    # The guide never scores the token that follows a full window.
    with h5py.File(tmp_path / "run.h5") as dump:
        ours = earlytok.ppl(earlytok.Dump(nll=dump["nll"][:, :-1], start=dump["start"][:])).runs[0]
    print(f"\nguide {printed:.6f}, ours {ours.ppl:.6f} on {ours.tokens} tokens")
    print(f"ours on all {everything.tokens}: {everything.ppl:.6f}")
    assert ours.tokens == tokens
    assert ours.ppl == pytest.approx(printed, rel=1e-5)

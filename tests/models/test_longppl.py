"""LongPPL against the longppl package, which is given the same losses by a stand-in for a model."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
import torch
from longppl.longppl import compute_longppl

BINARY = os.environ.get("EARLYTOK", Path(__file__).resolve().parents[2] / "build" / "earlytok")
TRUNCATED, BLOCK, TEXT_BYTES = 64, 16, 3000


class Model:
    """A tokenizer that cuts the text at random, and a model whose loss depends on token and context."""

    device = "cpu"

    def __init__(self, cuts_seed, loss_seed, cut_rate):
        cuts = np.flatnonzero(np.random.default_rng(cuts_seed).random(TEXT_BYTES - 1) < cut_rate) + 1
        self.edges = np.concatenate([[0], cuts, [TEXT_BYTES]])
        self.count = len(self.edges) - 1
        self.difficulty = np.random.default_rng(cuts_seed).exponential(2, self.count) + 0.1
        self.reward = np.random.default_rng(loss_seed).exponential(2, self.count)

    def loss(self, pos, context):
        return self.difficulty[pos] + self.reward[pos] * (context < 100)

    def tokenize(self, text, **options):
        offsets = np.stack([self.edges[:-1], self.edges[1:]], axis=1)
        return {"input_ids": torch.arange(self.count)[None], "offset_mapping": torch.tensor(offsets)[None]}

    def __call__(self, ids):
        """A token's id is its position. The next one gets its probability, and id 0 the rest."""
        following = np.minimum(ids[0].numpy() + 1, self.count - 1)
        rows = np.arange(len(following))
        losses = self.loss(following, rows + 1)
        logits = np.full((len(rows), self.count), -np.inf)
        logits[rows, following], logits[:, 0] = -losses, np.log1p(-np.exp(-losses))
        return SimpleNamespace(logits=torch.tensor(logits)[None])

    def write(self, path, is_short=False):
        pos = np.arange(TRUNCATED if is_short else 1, self.count)
        context = TRUNCATED + (pos - TRUNCATED) % BLOCK if is_short else pos
        with h5py.File(path, "w") as file:
            file.update(pos=pos, context=context, nll=self.loss(pos, context), bytes=np.diff(self.edges)[pos])
            file["token"] = self.edges[pos]


@pytest.mark.parametrize(("alpha", "beta"), [(2, -2), (0.5, -4)])
@pytest.mark.parametrize("cuts", [(1, 0.3), (2, 0.5)], ids=["same tokenizer", "another tokenizer"])
def test_longppl_agrees_with_the_package(tmp_path, cuts, alpha, beta):
    evaluator, model = Model(1, 10, 0.3), Model(cuts[0], 11, cuts[1])
    model.difficulty += 0.5
    evaluator.write(tmp_path / "long.h5")
    evaluator.write(tmp_path / "short.h5", is_short=True)
    model.write(tmp_path / "run.h5")
    settings = dict(trunc_len=TRUNCATED, sliding_window=BLOCK, alpha=alpha, beta=beta)
    expected = compute_longppl("", model, evaluator, model.tokenize, evaluator.tokenize, **settings)
    dumps = ["run.h5", "long.h5,model=evaluator", "short.h5,model=evaluator"]
    command = [BINARY, "tokens", *dumps, f"--alpha={alpha}", f"--beta={beta}", "--format=json"]
    (found,) = json.loads(subprocess.check_output(command, cwd=tmp_path))["longppl"]["runs"]
    assert found["key_tokens"] == expected["n_key_token"] > 50
    assert found["longppl"] == pytest.approx(expected["longppl"], rel=1e-5)

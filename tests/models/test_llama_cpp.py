"""Reads the file that llama-perplexity writes for --kl-divergence-base."""

import math
import os
import re
import shutil
import subprocess

import earlytok
import h5py
import numpy as np
import pytest
from earlytok.score import score

from tests.models.gguf_files import write_gguf

WINDOW = 512
CHUNKS = 19
# The file spreads 16 nats over 65,535 steps.
STEP = 16 / 65535


@pytest.fixture(scope="module")
def llama_run(distilgpt2, real_texts, tmp_path_factory):
    """The logits file, and the perplexity that llama.cpp printed."""
    program = shutil.which(os.environ.get("LLAMA_PERPLEXITY", "llama-perplexity"))
    if program is None:
        pytest.skip("put llama.cpp's llama-perplexity on PATH, or name it in LLAMA_PERPLEXITY")
    folder = tmp_path_factory.mktemp("llama")
    write_gguf(*distilgpt2, folder / "model.gguf")
    (folder / "text.txt").write_text("".join(real_texts))
    command = [program, "-m", "model.gguf", "-f", "text.txt", "--kl-divergence-base", "run.kld", "-t", "1"]
    command += ["-c", str(WINDOW), "-b", str(WINDOW), "--chunks", str(CHUNKS)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=True)
    yield (
        folder / "run.kld",
        float(re.search(r"Final estimate: PPL = ([\d.]+)", done.stdout + done.stderr)[1]),
    )
    shutil.rmtree(folder)


def test_the_file_gives_the_printed_perplexity_and_the_scorers_losses(
    llama_run, distilgpt2, real_texts, tmp_path
):
    path, printed = llama_run
    ours = tmp_path / "ours.h5"
    score(*distilgpt2, "".join(real_texts), ours, window=WINDOW, bos="none", max_tokens=CHUNKS * WINDOW)
    earlytok.convert(path, tmp_path / "theirs.csv")
    theirs = np.genfromtxt(tmp_path / "theirs.csv", delimiter=",", names=True)
    with h5py.File(ours) as dump:
        cells = theirs["pos"].astype(int) - 1
        losses, tokens = dump["nll"][:].ravel()[cells], dump["token"][:].ravel()[cells]
    assert len(theirs) == CHUNKS * (WINDOW // 2 - 1)
    assert np.array_equal(theirs["token"], tokens)
    assert np.array_equal(theirs["context"], cells % WINDOW + 1)

    # The file cuts off logits more than 16 below the best, and the printed figure does not. The scorer's
    # losses say how much that takes away.
    is_clipped = (theirs["nll"] >= 16) & (losses > theirs["nll"] + 0.05)
    clipped = (losses - theirs["nll"])[is_clipped].sum() / len(theirs)
    result = earlytok.ppl(path)
    read = result.runs[0]
    print(
        f"\nllama.cpp printed {printed}; its file gives {read.ppl:.4f} on {read.tokens} tokens",
        result.findings,
    )
    print(f"with {is_clipped.sum()} clipped losses restored: {math.exp(read.nll + clipped):.4f}")
    print(f"the scorer on the same tokens: {math.exp(losses.mean(dtype=float)):.4f}")
    assert read.nll + clipped == pytest.approx(math.log(printed), abs=STEP / 2)
    assert losses.mean(dtype=float) == pytest.approx(math.log(printed), abs=1e-3)

"""Runs each recipe of docs/cookbook.md as it stands on the page."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT
from example_dumps import MODEL_GAIN, write_examples, write_windows
from simulation import Text, curse

PARTS = (ROOT / "docs" / "cookbook.md").read_text().split("\n## ")[1:]
RECIPES = {part.split("\n")[0]: dict(re.findall(r"```(\w+)\n(.*?)```", part, re.DOTALL)) for part in PARTS}
PAPER, CI, DISAGREEMENT, SHARDS, SNAKEMAKE = RECIPES.values()


def follow(earlytok, recipe):
    """Returns the exit status and all that it printed."""
    path = f"{earlytok.binary.parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md", "XDG_CACHE_HOME": str(earlytok.folder)}
    done = subprocess.run(
        ["sh", "-ec", recipe["sh"]],
        cwd=earlytok.folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout + done.stderr


def succeed(earlytok, recipe):
    status, printed = follow(earlytok, recipe)
    assert status == 0, printed
    return printed


def read(earlytok, name):
    return (earlytok.folder / name).read_text()


def test_a_table_and_a_figure_for_a_paper(earlytok):
    write_examples(earlytok.folder)
    assert "window 64 and stride 8" in " ".join(succeed(earlytok, PAPER).split())
    assert re.search(rf"(?m)^model .*{MODEL_GAIN:.4f}.* measured", read(earlytok, "split.tex"))
    assert (earlytok.folder / "loss.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(("harm", "status", "verdict"), [(0.005, 0, "PASS"), (0.03, 1, "FAIL")])
def test_gate_a_quantisation_in_ci(earlytok, harm, status, verdict):
    write_windows(earlytok.folder / "base.h5", 64, 64)
    write_windows(earlytok.folder / "quantised.h5", 64, 64, harm)
    assert follow(earlytok, CI)[0] == status
    assert verdict in read(earlytok, "summary.md")
    assert f'tests="4" failures="{status}"' in read(earlytok, "gate.xml")


def test_why_two_perplexities_disagree(earlytok):
    text = Text([128 * 40 - 1])
    is_shared = text.pos % 128 > 64
    ours = text.difficulty + curse(text.contexts(64))
    theirs = (text.difficulty + curse(text.contexts(128)))[is_shared]
    np.save(earlytok.folder / "ours.npy", ours)
    np.save(earlytok.folder / "theirs.npy", theirs)
    printed = succeed(earlytok, DISAGREEMENT)
    assert "gap between the runs' own losses" in printed
    assert "of that, from tokens not shared" in printed
    why = json.loads(read(earlytok, "why.json"))
    assert why["gap"] == pytest.approx(ours.mean() - theirs.mean())
    assert why["gap_from_unshared"] == pytest.approx(ours.mean() - ours[is_shared].mean())
    assert why["terms"]["total"]["nats"] == pytest.approx(ours[is_shared].mean() - theirs.mean())


def test_the_shards_of_a_multi_gpu_run(earlytok):
    losses = Text([50] * 7).difficulty.reshape(7, 50)
    (earlytok.folder / "run").mkdir()
    for rank, documents in enumerate([(4, 0), (1, 5), (6, 2), (3, 4)]):
        lines = [json.dumps({"doc": doc, "nll": list(losses[doc])}) + "\n" for doc in documents]
        (earlytok.folder / "run" / f"rank{rank}.jsonl").write_text("".join(lines))
    assert "50 scores repeat" in succeed(earlytok, SHARDS)
    assert json.loads(read(earlytok, "ppl.json"))["runs"][0]["nll"] == pytest.approx(losses.mean())
    assert earlytok.json("curve", "run.h5")["runs"][0]["bins"][0]["nll"] == pytest.approx(losses[:, 0].mean())
    (earlytok.folder / "run" / "rank2.jsonl").unlink()
    assert follow(earlytok, SHARDS)[0] == 2


@pytest.mark.skipif(not shutil.which("snakemake"), reason="needs snakemake")
@pytest.mark.parametrize(("harm", "verdict"), [(0.005, "PASS"), (0.03, "FAIL")])
def test_a_snakemake_rule(earlytok, harm, verdict):
    write_windows(earlytok.folder / "base.h5", 64, 64)
    write_windows(earlytok.folder / "quantised.h5", 64, 64, harm)
    (earlytok.folder / "Snakefile").write_text(SNAKEMAKE["python"])
    status, printed = follow(earlytok, SNAKEMAKE)
    assert (
        (status == 0) == (earlytok.folder / "gates" / "quantised.passed").exists() == (verdict == "PASS")
    ), printed
    assert verdict in read(earlytok, "gates/quantised.md")

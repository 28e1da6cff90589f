"""earlytok run's samples, from the command to the status `sampled`."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import earlytok
import pyarrow
import pytest
from earlytok.score import score
from pyarrow import parquet

from analyses.python_speed.whole_job import figures

ROOT = Path(__file__).resolve().parents[2]
SPLIT = ("early", "long_range")


@pytest.fixture(scope="module")
def books(chapters):
    return [{"text": chapters[name][:6000]} for name in sorted(chapters)[:24]]


def test_sampled_figures_agree_with_the_exact_ones(tiny, tokenizer, books, tmp_path):
    options = {"text": books, "windows": [16, 32, 64], "max_tokens": 512, "confidence": 0.99, "quiet": True}
    model = (tiny("bloom"), tokenizer)
    sampled, exact = (earlytok.run(model, output=tmp_path, exact=each, **options) for each in (False, True))
    found = list(figures(sampled, exact))
    assert len(found) == 2 + 2 * 3
    for name, status, low, high, truth in found:
        assert (status, low <= truth <= high) == ("sampled", True), name
    # The Callback logs these on any text that is large enough to sample.
    assert sampled.metrics().keys() == exact.metrics().keys() >= {"curse", "long_range"}


@pytest.mark.parametrize(("family", "windows"), [("llama", [40, 96]), ("dynamic", [16, 64])])
def test_a_baseline_beyond_the_horizon_and_a_rescaled_candidate(
    tiny, tokenizer, books, tmp_path, family, windows
):
    models = [(tiny("llama"), tokenizer), (tiny(family, 1), tokenizer)]
    for name, (model, _) in zip("ab", models, strict=True):
        model.name_or_path = name
    split = earlytok.run(
        *models, text=books, output=tmp_path, windows=windows, max_tokens=512, quiet=True
    ).compare
    assert {term.status for term in split.terms.values()} == {"measured", "sampled"}


def test_the_scorers_sample_gives_a_sampled_split(tiny, tokenizer, books, tmp_path):
    options = {"window": 64, "horizon": 16, "max_tokens": 512}
    dumps = score(tiny("gpt2"), tokenizer, books, tmp_path / "run.h5", sample=True, **options)
    terms = earlytok.compare(*dumps).terms
    assert [terms[name].status for name in SPLIT] == ["sampled", "sampled"]


def test_a_context_extension_from_a_pip_install(chapters, tmp_path):
    """The new environment borrows torch and transformers from this one."""
    clean = os.environ | {"PYTHONPATH": "", "EARLYTOK_LIBRARY": ""}
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", f"{ROOT}[score]"], check=True, env=clean)
    table = pyarrow.table({"text": [chapters[name] for name in sorted(chapters)[:8]]})
    parquet.write_table(table, tmp_path / "text.parquet")
    models = ["EleutherAI/pythia-70m", "EleutherAI/pythia-70m,rope=linear:2,name=stretched"]
    options = "--text text.parquet --windows 64,256 --max-tokens 768 -o out".split()  # noqa: SIM905
    subprocess.run(
        [tmp_path / "venv/bin/earlytok", "run", *models, *options], cwd=tmp_path, check=True, env=clean
    )
    split = json.loads((tmp_path / "out/report.json").read_text())["compare"]
    assert (split["baseline"], split["candidate"]) == ("pythia-70m_w64", "stretched_w256")
    # Stretching the positions costs the model something at the old length.
    assert split["terms"]["model"]["high"] < 0
    assert {term["status"] for term in split["terms"].values()} == {"measured", "sampled"}

"""The command reads Parquet and Arrow by starting again inside Python, and behaves as it does outside."""

import json
import os
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest
from array_dumps import losses
from arrow_dumps import save_arrow_stream, save_parquet
from conftest import ROOT

DOCUMENTS, LENGTH = 24, 64


def write_runs(folder):
    """Two runs, each as CSV, and as Parquet or Arrow under the same name with no ending."""
    for seed, (name, save) in enumerate({"base": save_parquet, "cand": save_arrow_stream}.items()):
        columns = {
            "doc": np.repeat(np.arange(DOCUMENTS), LENGTH),
            "context": np.tile(np.arange(LENGTH) % (16 << 2 * seed) + 1, DOCUMENTS),
            "token": np.arange(DOCUMENTS * LENGTH) % 97,
            "nll": losses(DOCUMENTS * LENGTH, seed=seed).astype(float),
        }
        save(folder / name, columns)
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)


@pytest.fixture
def runs(earlytok, arrow_program):
    write_runs(earlytok.folder)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("ppl", 0),
        ("curve --format csv", 0),
        ("compare --format json --threads 3", 0),
        ("gate --max-increase 0.001% --context none --window 16", None),
        ("reach", 0),
        ("pairs", 0),
        ("compare --horizon x", 2),
    ],
)
def test_output_and_status_are_those_for_csv(earlytok, runs, words, status):
    def outcome(*dumps):
        done = subprocess.run(
            [earlytok.binary, *words.split(), *dumps], cwd=earlytok.folder, capture_output=True
        )
        return done.returncode, done.stdout, done.stderr.replace(b".csv", b"")

    expected = outcome("base.csv", "cand.csv")
    assert expected[0] in ((1, 3) if status is None else (status,))
    assert outcome("base", "cand") == outcome("base.csv", "cand") == expected


def test_convert_check_and_a_reports_checksums(earlytok, runs):
    for source in ("base", "base.csv"):
        earlytok.run("convert", source, "-o", f"from_{source}.csv")
    assert (earlytok.folder / "from_base.csv").read_text() == (
        earlytok.folder / "from_base.csv.csv"
    ).read_text()
    assert [dump["format"] for dump in earlytok.json("check", "base", "cand")["runs"]] == [
        "Parquet",
        "Arrow",
    ]

    for doc in (1, 2):
        save_parquet(earlytok.folder / f"parts/doc={doc}/part-0.parquet", {"nll": [1.0, doc]})
    earlytok.run("report", "base", "cand", "parts,window=full", "-o", "report")
    report = json.dumps(json.loads((earlytok.folder / "report/report.json").read_text()))
    for command in ("sha256sum base", "sha256sum cand", "cd parts && sha256sum */* | sha256sum"):
        assert subprocess.check_output(command, shell=True, cwd=earlytok.folder, text=True)[:64] in report


def test_a_table_of_published_perplexities(earlytok, arrow_program):
    table = ROOT / "data/paper/alibi_wikitext103.csv"
    pd.read_csv(table).to_parquet(earlytok.folder / "table")
    options = ["--baseline", "sinusoidal-512", "--candidate", "alibi-512", "--window", 3072]
    assert earlytok.json("published", "table", *options) == earlytok.json("published", table, *options)
    save_parquet(earlytok.folder / "table", {"nll": np.ones(100_001)})
    assert "limit of 100000 rows" in earlytok.refusal("published", "table", *options)


def test_pipes_that_were_read_before_python_started(earlytok, runs):
    expected = earlytok.json("compare", "base", "cand")
    piped = earlytok.json("compare", "-,name=base", "cand", input=(earlytok.folder / "base").read_bytes())
    assert piped == expected
    script = '"$0" compare <(cat base.csv),name=base <(cat cand),name=cand --format json'
    assert (
        json.loads(subprocess.check_output(["bash", "-c", script, earlytok.binary], cwd=earlytok.folder))
        == expected
    )


def test_only_these_formats_need_python(earlytok):
    write_runs(earlytok.folder)
    program = earlytok.folder / "earlytok-arrow"
    program.write_text("#!/bin/sh\nexit 7\n")
    program.chmod(0o755)
    earlytok.run("ppl", "base.csv", env=os.environ | {"PATH": earlytok.folder})
    earlytok.run("ppl", "base.csv", "base", status=7, env=os.environ | {"PATH": earlytok.folder})
    program.unlink()
    for name, kind in (("base", "Parquet"), ("cand", "Arrow")):
        refusal = earlytok.refusal("ppl", name, env=os.environ | {"PATH": earlytok.folder})
        assert f"{name}: this is {kind}" in refusal
        assert "pip install earlytok" in refusal


def test_without_pyarrow(earlytok, runs):
    (earlytok.folder / "pyarrow.py").write_text("raise ImportError('it is absent')")
    refusal = earlytok.refusal("ppl", "base", env=os.environ | {"PYTHONPATH": earlytok.folder})
    assert refusal == "earlytok: base: reading this file needs pyarrow: it is absent; pip install pyarrow\n"


def heed_ctrl_c():
    """Tests that were started in the background inherit an order to ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("module", ["sitecustomize", "pyarrow"])
def test_ctrl_c_ends_it_without_a_traceback(earlytok, runs, module):
    """The signal comes as Python starts, or as the file is opened."""
    (earlytok.folder / f"{module}.py").write_text(f"import os; os.kill(os.getpid(), {signal.SIGINT:d})")
    environment = os.environ | {"PYTHONPATH": earlytok.folder}
    done = earlytok.run(
        "convert", "base", "-o", "out.h5", status=-signal.SIGINT, env=environment, preexec_fn=heed_ctrl_c
    )
    assert done.stderr == ""
    assert not list(earlytok.folder.glob("*out*"))

"""The study of coverage runs, and counts what it says that it counts."""

import subprocess
import sys

import earlytok
import numpy as np
from conftest import ROOT
from pytest import approx

from analyses.interval_coverage.__main__ import END, START
from analyses.interval_coverage.commands import ranking
from analyses.interval_coverage.table import KINDS, table
from analyses.interval_coverage.trials import Tally, truths_in


def split(share, low, high):
    early = {"nats": 0.1, "status": "sampled", "share": share, "share_low": low, "share_high": high}
    return {"terms": {"total": {"nats": 0.2}, "early": early}}


def test_a_withheld_share_is_neither_right_nor_wrong():
    withheld, right, wrong = split(None, None, None), split(0.5, 0.4, 0.6), split(0.8, 0.7, 0.9)
    tally = Tally(trials=100)
    for result in [withheld] * 60 + [right] * 30 + [wrong] * 10:
        tally.add("compare", result, truths_in(withheld))
    written = table({"regime": tally})
    assert "| `compare`: shares, sampled | **75.0** |" in written
    assert "% of all trials* | 10.0 |" in written


def test_a_cell_shows_its_worst_figure():
    right = split(0.5, 0.4, None)  # An interval with no upper end.
    right["terms"]["model"] = right["terms"]["early"]
    half_right = {"terms": right["terms"] | {"model": split(0.8, 0.7, 0.9)["terms"]["early"]}}
    tally = Tally(trials=100)
    for result in [right] * 90 + [half_right] * 10:
        tally.add("compare", result, truths_in(right))
    assert "| `compare`: shares, sampled | **90.0** |" in table({"regime": tally})


def test_a_gap_keeps_its_name_and_sign_whichever_model_leads():
    doc, pos = np.repeat(np.arange(8), 64), np.tile(np.arange(1, 65), 8)
    random = np.random.default_rng(0)
    difficulty = random.exponential(3, len(doc))
    levels = {"a": 2, "b": 1, "c": 3}
    losses = {model: level + difficulty + random.random(len(doc)) for model, level in levels.items()}
    places = {"doc": doc, "pos": pos, "context": pos}
    dumps = [earlytok.Dump(places | {"nll": nll}, model=model, window=64) for model, nll in losses.items()]
    printed, truths = (ranking(dumps, is_population)["gaps"] for is_population in (False, True))
    assert set(printed) == set(truths) - {"a/c"} == {"a/b", "b/c"}
    for pair, gap in printed.items():
        expected = np.mean(losses[pair[-1]] - losses[pair[0]])
        assert [gap["nats"], truths[pair]["nats"]] == approx([expected, expected])
        assert gap["low"] < expected < gap["high"]


def test_the_study_rewrites_only_its_table(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"before\n{START}stale{END}\nafter\n")
    command = [sys.executable, "-m", "analyses.interval_coverage", "--trials=1", f"--page={page}"]
    subprocess.run(command, cwd=ROOT, check=True)
    written = page.read_text()
    assert written.startswith(f"before\n{START}| Covered")
    assert written.endswith(f"{END}\nafter\n")
    assert "stale" not in written
    assert all(f"| {kind} |" in written for kind in KINDS)

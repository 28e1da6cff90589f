"""The study of coverage runs, and counts what it says that it counts."""

import subprocess
import sys

from conftest import ROOT

from analyses.interval_coverage.__main__ import END, START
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

"""A short run of each study through its command, and the rules that give the verdicts."""

import csv
import math
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import earlytok
import h5py
import pytest
import torch

from analyses.estimator_coverage import gpt2
from analyses.position_methods.corpus import load_corpus
from analyses.position_methods.design import Design
from analyses.position_methods.measures import edge_lost_by_sliding, gain
from analyses.position_methods.recipe import MODELS, Recipe
from analyses.position_methods.store import load_model
from analyses.publishing.verdicts import Interval, above, below, overall

ROOT = Path(__file__).resolve().parents[2]
STEPS = 4


def study(name, *arguments):
    command = [sys.executable, "-m", f"analyses.{name}", *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def read_page(folder):
    """The page, once it is known to link to every other file and to hold no missing number."""
    page = (folder / "README.md").read_text()
    files = {path.name for path in folder.glob("*.*")} - {"README.md"}
    assert set(re.findall(r"\]\((\w+\.(?:svg|csv))\)", page)) == files
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in folder.glob("*.svg"))
    assert not re.search(r"\b(nan|None)\b", page)
    return page


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def run_positions(work, *arguments):
    settings = ("--work", work, "--output", work / "report", "--steps", STEPS, "--documents", 1)
    return study("position_methods", *settings, "--device", "cpu", *arguments)


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    work = tmp_path_factory.mktemp("positions")
    run_positions(work, "--seeds", 2, "--demo", work / "data")
    return Design(work, Recipe(STEPS), tuple(model for model in MODELS if model[1] < 2), documents=1)


def test_position_methods_judges_every_claim(design):
    page = read_page(design.work / "report")
    tests = read_table(design.work / "report" / "tests.csv")
    assert len({test["claim"] for test in tests}) == 15
    for test in tests:
        summary = next(line for line in page.splitlines() if line.startswith(f"| {test['claim']} |"))
        is_single = any(other["seeds"] == "1" for other in tests if other["claim"] == test["claim"])
        assert ("single seed" in summary) == is_single
    demo = sorted(path.name for path in (design.work / "data").iterdir())
    assert demo == sorted(path.name for path in (ROOT / "data").glob("*.h5"))


def test_a_rerun_makes_only_what_is_missing(design):
    before = {path: path.read_bytes() for path in (design.work / "report").glob("*.*")}
    lost = design.dump(design.short("rotary")[0])
    lost.unlink()
    printed = run_positions(design.work, "--seeds", 2).splitlines()
    assert [line for line in printed if not line.startswith("wrote")] == [f"scoring {lost}"]
    assert {path: path.read_bytes() for path in before} == before


def test_a_dump_holds_the_loss_of_one_pass_a_token(design):
    run = design.sliding("alibi")[0]
    model = load_model(design.work, run.method, run.seed, design.recipe)
    ids = next(iter(load_corpus(design.work).held_out(run.domain).values()))
    assert earlytok.ppl(design.dump(run)).runs[0].tokens == len(ids) - 1
    with h5py.File(design.dump(run)) as file, torch.no_grad():
        for row, context in ((0, 1), (5, 64), (len(file["start"]) - 1, 1)):
            start = file["start"][row]
            logits = model(ids[None, start : start + context])[0, -1]
            expected = -logits.log_softmax(-1)[ids[start + context]].item()
            assert file["nll"][row, context - 1] == pytest.approx(expected, abs=1e-4)


def test_the_edge_lost_is_the_difference_of_the_edges(design):
    short, sliding = (
        gain(design, runs("sinusoidal"), runs("alibi")) for runs in (design.short, design.sliding)
    )
    lost = edge_lost_by_sliding(design, "sinusoidal", "alibi")
    assert lost.value == pytest.approx(short.value - sliding.value, abs=1e-6)
    assert lost.low < lost.value < lost.high


def test_the_papers_lengths_run_on_a_cpu(design):
    run_positions(design.work, "--seeds", 1, "--lengths", "paper")
    assert "ALiBi at 3072 over itself at 512" in read_page(design.work / "report" / "paper_lengths")


def test_paper_tables_agrees_with_arithmetic_on_the_published_figures(tmp_path):
    study("paper_tables", "--output", tmp_path)
    assert read_page(tmp_path) == read_page(ROOT / "reports" / "paper_tables")
    rows = {tuple(row.values())[:3]: row for row in read_table(tmp_path / "splits.csv")}
    row = rows["sinusoidal-512", "alibi-512", "3072"]
    assert float(row["total"]) == pytest.approx(math.log(20.05 / 18.40), abs=1e-6)
    assert float(row["early"]) == pytest.approx(5 / 6 * math.log(19.73 / 17.98), abs=1e-6)
    assert float(row["stride_1_surviving"]) == pytest.approx(math.log(18.35 / 18.3), abs=1e-6)


def test_pretrained_finds_the_curse_in_gpt2(tmp_path, monkeypatch):
    monkeypatch.setattr(gpt2, "DOCUMENT_TOKENS", 384)
    gpt2.dumps(tmp_path / "dumps", 1)
    study("pretrained", "--work", tmp_path / "dumps", "--output", tmp_path / "report")
    page = read_page(tmp_path / "report")
    assert "scored 768 tokens" in " ".join(page.split())
    assert float(re.search(r"a gap of (\S+) nats", " ".join(page.split()))[1]) > 0.1


@pytest.mark.parametrize(
    ("low", "high", "margin", "is_above", "is_below"),
    [
        (0.1, 0.2, 0, "supported", "contradicted"),
        (-0.2, -0.1, 0, "contradicted", "supported"),
        (-0.1, 0.2, 0, "inconclusive", "inconclusive"),
        (0.1, 0.2, 0.15, "inconclusive", "inconclusive"),
        (math.nan, math.nan, 0, "inconclusive", "inconclusive"),
    ],
)
def test_a_verdict_needs_the_whole_interval(low, high, margin, is_above, is_below):
    interval = Interval((low + high) / 2, low, high)
    assert (above(interval, 0, margin), below(interval, 0, margin)) == (is_above, is_below)


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ("supported supported", "supported"),
        ("supported inconclusive", "partly supported"),
        ("inconclusive contradicted", "partly contradicted"),
        ("supported contradicted inconclusive", "mixed"),
        ("inconclusive", "inconclusive"),
    ],
)
def test_a_claim_takes_the_verdict_of_all_its_tests(verdicts, expected):
    assert overall(verdicts.split()) == expected

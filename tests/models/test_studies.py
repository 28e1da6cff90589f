"""A short run of each study from its models. tests/python/test_reports.py has those from stored dumps."""

import re
from dataclasses import replace

import earlytok
import h5py
import pytest
import torch

from analyses.context_extension import report, runs
from analyses.position_methods.claims import read_claims
from analyses.position_methods.corpus import BOS, load_corpus
from analyses.position_methods.dumps import NOVELS
from analyses.position_methods.model import LanguageModel
from analyses.position_methods.recipe import LABELS, PRESETS
from analyses.position_methods.score import write_dump
from analyses.position_methods.train import train
from analyses.pretrained import gpt2
from analyses.pretrained import score as gpt2_scoring
from tests.studies import ROOT, read_page, study

TINY = dict(layers=1, width=16, vocabulary=300, length=16, long_length=96, seeds=2)
BRIEF = dict(steps=4, step_tokens=96, documents=5, document_tokens=600)


@pytest.fixture(scope="module")
def books(chapters, tmp_path_factory):
    """Three chapters of each novel, as books by six authors."""
    folder = tmp_path_factory.mktemp("books")
    for name, text in chapters.items():
        novel, number = name.split("/")
        if int(number) <= 3:
            (folder / f"{novel.replace('_', '')}_{number}.txt").write_text(text * 3)
    return folder


def run_positions(books, work, preset, status=0, **changes):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in (TINY | BRIEF | changes).items()]
    place = ("--train", books, "--work", work, "--device", "cpu")
    return study("position_methods", *place, "--preset", preset, *options, status=status)


def measures(claims):
    return {(claim.statement, re.sub(r"\d{2,}", "N", claim.measure)) for claim in claims}


def test_the_paper_preset_runs_and_a_rerun_trains_only_what_is_missing(books, tmp_path):
    run_positions(books, tmp_path, "paper")
    (folder,) = tmp_path.iterdir()
    page = read_page(folder / "report")
    made, kept = (
        read_claims(each / "claims.csv") for each in (folder / "report", ROOT / "reports/position_methods")
    )
    assert measures(made) == measures(kept)

    (folder / "rotary_16_seed0_w32.h5").unlink()
    printed = run_positions(books, tmp_path, "paper").splitlines()
    assert [line.partition(":")[0] for line in printed[:-1]] == ["rotary at 16, seed 0"]
    assert read_page(folder / "report") == page


def test_the_small_preset_tests_every_stored_claim(books, tmp_path):
    run_positions(books, tmp_path, "small")
    (made,) = tmp_path.glob("*/report/claims.csv")
    assert measures(read_claims(made)) >= measures(read_claims(ROOT / "data/length_64/claims.csv"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [(dict(documents=7), "6 could be held out"), (dict(step_tokens=100), "whole windows of both lengths")],
)
def test_a_recipe_that_cannot_work_is_refused(books, tmp_path, changes, message):
    assert message in run_positions(books, tmp_path, "paper", status=1, **changes)


def test_a_model_of_the_papers_size_trains_and_is_scored_at_3072(books, tmp_path):
    recipe = replace(PRESETS["paper"], steps=1, step_tokens=3072, documents=1, document_tokens=3100)
    corpus = load_corpus(books, recipe, tmp_path / "tokenizer.json")
    network = train(recipe, "alibi", 512, 0, corpus.training_tokens)
    assert round(sum(each.numel() for each in network.parameters()) / 1e6) == 34

    stored = NOVELS.path("alibi", 3072)
    write_dump(
        recipe, corpus, network, next(run for run in recipe.runs() if run.file_name == stored.name), tmp_path
    )
    assert earlytok.ppl(tmp_path / stored.name).runs[0].tokens == 3100
    with h5py.File(tmp_path / stored.name) as made, h5py.File(stored) as kept:
        for key in kept.attrs.keys() - {"tokenizer"}:
            assert str(made.attrs[key]) == str(kept.attrs[key])


@pytest.mark.parametrize("method", LABELS)
def test_a_dump_holds_the_loss_of_one_pass_a_token(books, tmp_path, method):
    """Each pass here ends at its token, so this also shows that no method sees the future."""
    recipe = replace(PRESETS["paper"], **TINY | BRIEF | dict(documents=1, document_tokens=101))
    corpus = load_corpus(books, recipe, tmp_path / "tokenizer.json")
    network = LanguageModel(recipe, method, 16)
    run = next(run for run in recipe.runs() if run.protocol.label == "w16_s2")
    write_dump(recipe, corpus, network, run, tmp_path)

    (text,) = corpus.held_out.values()
    ids = torch.tensor([BOS, *corpus.tokenizer.encode(text).ids])
    starts = {position: max(0, (position - 15) // 2 * 2) for position in range(1, 102)}
    with torch.no_grad():
        losses = torch.stack([network(ids[None, start : end + 1])[0, -1] for end, start in starts.items()])
    assert earlytok.ppl(tmp_path / run.file_name).runs[0].ppl == pytest.approx(
        losses.mean().exp().item(), rel=1e-5
    )


def test_pretrained_finds_the_curse_in_gpt2(tmp_path, monkeypatch):
    monkeypatch.setattr(gpt2_scoring, "DOCUMENT_TOKENS", 640)
    gpt2_scoring.make_dumps(tmp_path / "dumps", [gpt2.LONG, gpt2.SAMPLE], 3)
    study("pretrained", "--score", tmp_path / "dumps", "--output", tmp_path / "report")
    page = " ".join(read_page(tmp_path / "report").split())
    assert "scored 3,840 tokens" in page
    assert float(re.search(r"gap of (\S+) nats", page)[1]) > 0.1


def test_the_extension_study_makes_the_dumps_that_are_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "MODEL", f"{runs.MODEL},config.max_position_embeddings=32")
    monkeypatch.setattr(runs, "LENGTH", 32)
    dumps = runs.make_dumps(tmp_path)
    report.write_report(dumps, tmp_path / "report")
    assert "No cost is shown: dynamic +0.000." in " ".join(read_page(tmp_path / "report").split())

    def contents(folder):
        names = sorted(re.sub(r"\d+", "N", path.name) for path in folder.glob("*.h5"))
        with h5py.File(next(folder.glob("plain*"))) as file:
            return names, set(file["doc"].asstr())

    assert contents(dumps) == contents(runs.STORED)

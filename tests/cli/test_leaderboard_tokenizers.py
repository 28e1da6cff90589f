"""A report on models with different tokenizers, in bits per byte."""

import json
from dataclasses import replace

import numpy as np
import pytest
import twins
from pytest import approx
from simulated_tokenizers import Scorer, Tokenizer
from simulation import context_of, lengths, save, take
from test_leaderboard import by_name
from test_two_tokenizers import common_tokens

BYTES = tuple(lengths(14, 1500, 3000))
SCORERS = {
    "words": Scorer(BYTES, long_range=0.01),
    "same_words": Scorer(BYTES, seed=1, handicap=0.2),
    "pieces": Scorer(BYTES, Tokenizer(1, pieces=0.2), seed=2, handicap=0.2),
}


def write_tokenized(earlytok, scorers=SCORERS):
    protocols = {"w32": (32,), "w128": (128,), "s1": (32, 1)}
    runs = {
        f"{name}_{label}": scorer.score(*protocol)
        for name, scorer in scorers.items()
        for label, protocol in protocols.items()
    }
    return save(earlytok.folder, **runs)


def bits_per_byte(run):
    return run["nll"].sum() / run["bytes"].sum() / np.log(2)


@pytest.mark.parametrize("most_tokens", [None, 300])
def test_other_tokenizers_are_ranked_over_the_same_bytes(earlytok, most_tokens):
    scorers = {name: replace(scorer, most_tokens=most_tokens) for name, scorer in SCORERS.items()}
    report = earlytok.json("report", *write_tokenized(earlytok, scorers))
    board = report["leaderboard"]
    assert scorers["pieces"].score(32)["nll"].mean() < scorers["words"].score(32)["nll"].mean()
    assert [row["name"] for row in board["models"]] == ["words", "same_words", "pieces"]
    assert ("scored less of the text" in report["verdict"]) == bool(most_tokens)
    sums = {}
    for (name, scorer), tokens in zip(scorers.items(), common_tokens(*scorers.values()), strict=True):
        sums[name] = np.bincount(tokens["doc"], scorer.loss(tokens, context_of(tokens["pos"], 32, 32)))
        divisors = np.bincount(tokens["doc"], tokens["bytes"]) * np.log(2)
        assert board["bytes"] == tokens["bytes"].sum()
        assert by_name(board["models"])[name]["bits_per_byte"] == approx(sums[name].sum() / divisors.sum())
        short, long = bits_per_byte(scorer.score(32)), bits_per_byte(scorer.score(128))
        assert by_name(board["table"])[name]["bits_per_byte_w128"] == approx(long)
        assert by_name(board["gains"])[name]["total"]["bits_per_byte"] == approx(short - long)
    assert board["models"][2]["behind"]["se"] == approx(
        twins.ratio_se(sums["pieces"] - sums["words"], divisors)
    )


def test_ranks_across_tokenizers_say_when_they_pass_the_horizon_and_how_not_to(earlytok):
    dumps = write_tokenized(earlytok)
    long = [dump for dump in dumps if "w128" in dump]
    assert "score all at window 32" in earlytok.json("report", *long, "--horizon=32")["verdict"]
    report = earlytok.json("report", *dumps, "--horizon=32")
    assert (report["leaderboard"]["equal_context"], "score all" in report["verdict"]) == (32, False)


def test_a_seed_that_cannot_be_ranked_across_tokenizers_is_told(earlytok):
    runs = {name: scorer.score(32) for name, scorer in SCORERS.items()}
    *others, words, late = save(
        earlytok.folder,
        **{name: run for name, run in runs.items() if name != "words"},
        words=runs["words"],
        late=replace(SCORERS["words"], seed=9, handicap=0.5).score(128),
    )
    seeds = f"{words},model=words,seed=0,window=32", f"{late},model=words,seed=1,window=128"
    assert "Some seeds of words have no run" in earlytok.json("report", *others, *seeds)["verdict"]


def test_an_unranked_tokenizer_does_not_lift_the_horizon_of_the_ranks(earlytok):
    runs = {name: scorer.score(16 if name == "pieces" else 128) for name, scorer in SCORERS.items()}
    board = earlytok.json("report", *save(earlytok.folder, **runs), "--horizon=32")["leaderboard"]
    within = take(runs["words"], runs["words"]["context"] <= 32)
    assert (board["equal_context"], board["models"][0]["bits_per_byte"]) == (
        32,
        approx(bits_per_byte(within)),
    )


def test_nothing_sets_other_tokenizers_side_by_side_per_token(earlytok):
    dumps = write_tokenized(earlytok)
    report = earlytok.json("report", *dumps)
    for section in ("leaderboard", "windows"):
        assert not any(f'"{key}":' in json.dumps(report[section]) for key in ("ppl", "nats", "nll")), section
    assert (
        "Loss (bits per byte)" in earlytok.run("report", *dumps, "--format=svg", "--table=curve_loss").stdout
    )
    assert {run["unit"] for run in report["rivals"]["runs"]} == {"bits_per_byte"}
    assert [model["name"] for model in report["reach"]["models"]] == ["words_w32", "same_words_w32"]
    apart, sliding = (bits_per_byte(SCORERS["pieces"].score(32, stride)) for stride in (32, 1))
    for windows in (report["windows"], earlytok.json("windows", *dumps)):
        row = windows["models"][2]["windows"][0]
        found = [row[part]["bits_per_byte"] for part in ("nonoverlapping", "sliding", "curse")]
        assert found == approx([apart, sliding, apart - sliding])


def test_a_report_on_two_tokenizers_has_the_whole_split(earlytok):
    baseline, *_, long, sliding = write_tokenized(earlytok)
    report = earlytok.json("report", baseline, long, sliding)
    assert report["compare"]["terms"] == earlytok.json("compare", baseline, long, sliding)["terms"]
    assert report["compare"]["terms"]["long_range"]["status"] == "measured"
    assert report["tokens"]["long_range"] == earlytok.json("tokens", long, sliding)["long_range"]
    assert [row["section"] for row in earlytok.json("report", baseline, long)["omitted"]] == ["tokens"]


def test_another_tokenizer_without_bytes_shares_no_axis(earlytok):
    runs = {name: scorer.score(32) for name, scorer in SCORERS.items()}
    del runs["pieces"]["bytes"]
    report = earlytok.json("report", *save(earlytok.folder, **runs))
    assert report["findings"][0].startswith("pieces has only a perplexity")
    assert [run["name"] for run in report["curve"]["runs"]] == ["words", "same_words"]
    assert [model["name"] for model in report["windows"]["models"]] == ["words", "same_words"]
    assert [row["w32"] is None for row in report["leaderboard"]["table"]] == [False, False, True]

"""tokens and pairs with a baseline of another tokenizer, or with a sample in the wrong place."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from simulated_tokenizers import Scorer, Tokenizer
from simulation import Model, lengths, sample_windows, save, score

SIZES = tuple(lengths(14, 1500, 3000))
BASELINE = Scorer(SIZES, handicap=0.02)
CANDIDATE = Scorer(SIZES, Tokenizer(1, pieces=0.2), seed=1, long_range=0.01)
WORDING = ("notes", "horizon_source")


def write(earlytok, baseline=BASELINE, one_in=1):
    runs = {"a": baseline.score(32), "b": CANDIDATE.score(256), "c": CANDIDATE.score_windows(32, 4, one_in)}
    return save(earlytok.folder, **runs)


def figures(result):
    return {key: value for key, value in result.items() if key not in WORDING}


def long_range_of(table):
    rows = list(csv.DictReader(io.StringIO(table)))
    gains = [float(row["candidate_capped_nll"]) - float(row["candidate_nll"]) for row in rows]
    return np.mean(gains)


@pytest.mark.parametrize("one_in", [1, 9], ids=["measured", "sampled"])
@pytest.mark.parametrize("options", [[], ["--align=trust"], ["--tokenizer=misnamed"]])
def test_a_baseline_of_another_tokenizer_only_sets_the_horizon(earlytok, one_in, options):
    a, b, c = write(earlytok, one_in=one_in)
    (d,) = save(earlytok.folder, d=BASELINE.score_windows(32, 4))
    found = earlytok.json("tokens", a, b, d, c, "--show=2", *options)
    assert figures(found) == figures(earlytok.json("tokens", b, c, "--show=2"))
    assert (found["horizon"], found["horizon_source"]) == (32, "the baseline's largest context")
    assert "a has another tokenizer" in str(found["notes"])


def test_a_baseline_on_another_text_still_stops(earlytok):
    message = earlytok.refusal("tokens", *write(earlytok, replace(BASELINE, text=1)))
    assert "nor is its text" in message
    assert "align=trust" not in message


def test_runs_in_the_wrong_order_are_told_so(earlytok):
    a, b, _ = write(earlytok)
    assert "give the run with the longer window second" in earlytok.refusal("tokens", b, a)


@pytest.mark.parametrize("options", [[], ["--align=trust"]])
def test_pairs_refuses_two_tokenizers_with_advice_that_works(earlytok, options):
    a, b, c = write(earlytok)
    message = earlytok.refusal("pairs", a, b, c, *options)
    assert "another tokenizer than a.h5" in message
    assert "give CANDIDATE CANDIDATE [MORE...] --horizon K" in message
    table = earlytok.run("pairs", b, b, c, "--horizon=32").stdout
    assert long_range_of(table) == approx(earlytok.json("tokens", a, b, c)["long_range"]["nats"], abs=1e-6)


@pytest.mark.parametrize("command", ["compare", "tokens", "pairs", "check", "gate --max-increase=1%"])
@pytest.mark.parametrize("keys", [["--bytes=none"], ["--bytes=none", "--token=none"]])
def test_trust_is_never_advised_across_tokenizers(earlytok, command, keys):
    a, b, _ = write(earlytok)
    dumps = f"{a},tokenizer=x", f"{b},tokenizer=y"
    done = earlytok.run(*command.split(), *dumps, *keys, status=0 if command == "check" else 2)
    said = " ".join((done.stdout + done.stderr).split())
    assert "or have different tokenizers" in said
    assert "align=trust" not in said


def test_a_sample_does_not_pair_with_a_whole_run(earlytok):
    a, b, sample = write(earlytok, replace(BASELINE, tokenizer=CANDIDATE.tokenizer), one_in=9)
    for command in (("pairs", b, sample), ("pairs", sample, b), ("tokens", a, sample), ("tokens", sample, b)):
        message = earlytok.refusal(*command)
        assert "c.h5: it is only a sample" in message
        assert "RUN RUN SAMPLE --horizon 32" in message
    table = earlytok.run("pairs", b, b, sample, "--horizon=32").stdout
    rows = list(csv.DictReader(io.StringIO(table)))
    known = [row for row in rows if int(row["candidate_context"]) > 32 and row["candidate_capped_nll"]]
    assert len(known) == earlytok.json("tokens", b, sample)["tokens_known"]
    earlytok.run("pairs", sample, sample)


def test_a_sample_with_the_longer_window_is_to_be_scored_whole(earlytok):
    sizes = lengths(20, 2000, 3000)
    dumps = save(earlytok.folder, a=score(Model(), sizes, 32), b=sample_windows(Model(1), sizes, 128))
    assert "a whole run in its place, from earlytok-score MODEL TEXT --window 128" in earlytok.refusal(
        "pairs", *dumps
    )
    save(earlytok.folder, b=score(Model(1), sizes, 128))
    assert earlytok.run("pairs", *dumps).stdout.count("\n") == 1 + sum(sizes)


def test_compare_says_that_a_sample_is_no_candidate_and_where_it_belongs(earlytok):
    _, whole, sample = write(earlytok, one_in=9)
    assert "RUN RUN SAMPLE --horizon 32" in str(earlytok.json("compare", whole, sample)["findings"])
    advised = earlytok.json("compare", whole, whole, sample, "--horizon=32")
    assert (advised["terms"]["long_range"]["status"], advised["findings"]) == ("sampled", [])

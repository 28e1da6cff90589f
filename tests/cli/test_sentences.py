"""Sentences stay readable at the extremes, and no firmer than their intervals."""

import re

import pytest
from simulated_tokenizers import Scorer
from simulation import Model, lengths, save, score, score_windows

SIZES = lengths(8)


@pytest.mark.parametrize(("handicap", "shown"), [(60, r"\d\.\d{3}e\+2\d"), (800, r"over 1e\+308")])
def test_the_perplexity_of_a_collapsed_model(earlytok, handicap, shown):
    models = {"a": Model(), "b": Model(handicap=handicap)}
    dumps = save(earlytok.folder, **{name: score(model, SIZES, 64) for name, model in models.items()})
    assert re.search(f"perplexity {shown} in", earlytok.json("windows", dumps[1])["verdict"])
    check = earlytok.json("gate", *dumps, "--max-increase=1%", status=1)["checks"][0]
    assert re.search(rf"by \+?{shown}% \(", check["detail"])


def test_a_tiny_gain_does_not_read_as_zero(earlytok):
    dumps = save(earlytok.folder, a=score(Model(handicap=1.2e-5), SIZES, 64), b=score(Model(), SIZES, 64))
    assert "by 0.000012 nats" in earlytok.json("compare", *dumps)["verdict"]


def test_the_effective_context_comes_with_its_interval(earlytok):
    result = earlytok.json("reach", *save(earlytok.folder, a=score_windows(Model(), [80] * 5, 64, 1)))
    effective = result["models"][0]["effective_context"]
    assert effective["low"] < effective["high"]
    assert f"may need from {effective['low']} to {effective['high']}." in result["verdict"]


def published_verdict(earlytok, table, *options):
    (earlytok.folder / "t.csv").write_text(table)
    return earlytok.json("published", "t.csv", "--baseline=a", "--candidate=b", "--horizon=8", *options)[
        "verdict"
    ]


def test_three_terms_are_listed_with_commas(earlytok):
    assert "the terms model, early and long_range," in published_verdict(
        earlytok, "model,8,32\na,20,-\nb,-,19\n", "--window=32"
    )


def test_the_ends_of_a_narrow_interval_are_told_apart(earlytok):
    verdict = published_verdict(
        earlytok, "model,8,32,8/1\na,54.645,-,-\nb,52.132,50.645,*50.791\n", "--window=32"
    )
    assert "by 0.07602 nats (0.07600 to 0.07604)" in verdict
    ends = re.findall(r"\((\S+) to ([^%)]+)", verdict)
    assert len(ends) == 3
    assert all(low != high for low, high in ends)


def test_bits_per_byte_follow_their_number(earlytok):
    dumps = save(earlytok.folder, a=Scorer(tuple(SIZES)).score(32))
    assert re.search(
        r"a has \d\.\d{3} bits per byte in", earlytok.json("windows", *dumps, "--per=byte")["verdict"]
    )

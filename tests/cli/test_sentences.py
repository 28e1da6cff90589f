"""Sentences stay readable at the extremes, and no firmer than their intervals."""

import re

import pytest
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

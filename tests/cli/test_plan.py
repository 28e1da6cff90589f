"""A plan's costs are those of its runs, and following it measures the split."""

import numpy as np
import pytest
from simulation import KNEE, Model, Text, curse, sample_windows, save, score


def windows_of(length, window, stride):
    """Each window's positions, with windows starting up to the end."""
    starts = range(0, length, stride)
    return [np.arange(start + 1, min(start + window, length) + 1) for start in starts]


@pytest.mark.parametrize(
    ("window", "horizon", "stride"),
    [(512, 64, 8), (128, 64, 8), (300, 100, 10), (200, 63, 7), (90, 31, 1), (16, 4, 1)],
)
def test_following_the_plan_measures_every_term(earlytok, window, horizon, stride):
    length = 777
    runs = earlytok.json("plan", "--window", window, "--horizon", horizon, "--tokens", length)["runs"]
    assert [(run["window"], run["stride"]) for run in runs] == [
        (horizon, horizon),
        (window, window),
        (horizon, stride),
    ]
    difficulty = Text([length] * 5).difficulty.reshape(5, length)
    for run in runs:
        windows = windows_of(length, run["window"], run["stride"])
        pos = np.concatenate(windows)
        assert (run["windows"], run["positions"], run["cost"]) == (
            len(windows),
            len(pos),
            pytest.approx(len(pos) / length),
        )
        context = np.concatenate([np.arange(1, len(positions) + 1) for positions in windows])
        loss = difficulty[:, pos - 1] + curse(context) + 0.25 * (run["model"] == "baseline")
        columns = {
            "doc": np.repeat(np.arange(5), len(pos)),
            "pos": np.tile(pos, 5),
            "context": np.tile(context, 5),
        }
        np.savez(earlytok.folder / run["role"], nll=loss.ravel(), **columns)
    terms = earlytok.json("compare", *[run["role"] + ".npz" for run in runs])["terms"]
    assert {term["status"] for term in terms.values()} == {"measured"}
    assert terms["model"]["nats"] == pytest.approx(0.25)


def test_without_a_length_the_costs_are_ratios(earlytok):
    runs = earlytok.json("plan", "--window=4096", "--horizon=512")["runs"]
    assert [(run["cost"], run["positions"]) for run in runs] == [(1, None), (1, None), (8, None)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--horizon=64", "needs --window"),
        ("--window=64", "needs --horizon"),
        ("--window=64 --horizon=64", "--window 64 does not exceed"),
        ("--window=512 --horizon=64 --tokens=50", "--tokens 50 does not exceed"),
        ("--window=512 --horizon=64 --width=0.01", "--width needs a pilot"),
        ("--window=512 --horizon=0", "--horizon cannot be"),
    ],
)
def test_a_plan_that_can_measure_nothing_is_refused(earlytok, options, words):
    assert words in earlytok.refusal("plan", *options.split())


def test_the_sample_comes_first_with_its_cost(earlytok):
    plan = earlytok.json("plan", "--window=4096", "--horizon=512")
    assert (plan["sample"]["stride"], plan["sample"]["cost"]) == (576, pytest.approx(8 / 9))
    assert plan["verdict"].index("--sample") < plan["verdict"].index("stride 64")


def test_the_text_that_a_pilot_asks_for_gives_about_the_wanted_width(earlytok):
    def dumps_of(documents):
        sizes, candidate = [600] * documents, Model(seed=2, long_range=0.05)
        sample = sample_windows(candidate, sizes, KNEE)
        return save(earlytok.folder, a=score(Model(1), sizes, KNEE), b=score(candidate, sizes, 256), c=sample)

    plan = earlytok.json("plan", *dumps_of(30), "--window=256", "--horizon", KNEE, "--width=0.006")
    need = plan["needs"]["model"]
    assert "an estimated" in plan["verdict"]
    assert need["sample_windows"] == pytest.approx(need["tokens"] / 36, abs=1)
    term = earlytok.json("compare", *dumps_of(need["documents"]))["terms"]["model"]
    assert term["high"] - term["low"] == pytest.approx(0.006, rel=0.25)
    alone = earlytok.json("plan", "a.h5", "--window=256", "--horizon", KNEE, "--width=0.05")["needs"]["loss"]
    assert alone["documents"] == pytest.approx(
        need["documents"] * (alone["pilot_width"] / 0.05) ** 2, rel=0.1
    )

"""A split from part of the extra run: a sample of its windows, some documents, or all but a few scores."""

import numpy as np
import pytest
import twins
from pytest import approx
from simulation import KNEE, Model, flatten, lengths, sample_windows, save, score, score_windows, take

BASE, CAND, SIZES = Model(seed=1, handicap=0.1), Model(seed=2, long_range=0.05), lengths(24, 1500, 3000)
STRIDE = KNEE // 8
SLIDING = score_windows(CAND, SIZES, KNEE, STRIDE)
SAMPLED_TERMS = ("model", "early", "long_range")


def split(earlytok, *extras, baseline=None):
    baseline = baseline or score(BASE, SIZES, KNEE)
    named = {f"extra{index}": extra for index, extra in enumerate(extras)}
    dumps = save(earlytok.folder, a=baseline, b=score(CAND, SIZES, 256), **named)
    return earlytok.json("compare", *dumps, "--horizon", KNEE)


def standings(result):
    return [result["terms"][name]["status"] for name in twins.TERMS]


@pytest.mark.parametrize("stride", [KNEE, 3], ids=["nonoverlapping", "sliding"])
def test_the_terms_are_their_twins(earlytok, stride):
    baseline, sample = score(BASE, SIZES, KNEE, stride), sample_windows(CAND, SIZES, KNEE)
    result = split(earlytok, sample, baseline=baseline)
    assert standings(result) == ["sampled"] * 3 + ["measured"]
    statistic = twins.sampled_terms(baseline, score(CAND, SIZES, 256), flatten(sample), KNEE)
    values, errors = twins.jackknife(statistic, baseline["doc"])
    assert [result["terms"][name]["nats"] for name in SAMPLED_TERMS] == approx(values)
    assert [result["terms"][name]["se"] for name in SAMPLED_TERMS] == approx(errors)
    assert not result["needed"]


def without_one_score():
    nll = SLIDING["nll"].copy()
    nll[np.flatnonzero(SLIDING["start"] == 10 * KNEE)[-1], -1] = np.nan
    return SLIDING | {"nll": nll}


def usual_strided_loop():
    """It stops at the first window that reaches the document's end."""
    return take(SLIDING, SLIDING["start"] + KNEE - STRIDE < np.array(SIZES)[SLIDING["doc"]])


@pytest.mark.parametrize("extra", [without_one_score, usual_strided_loop])
def test_a_few_missing_scores_are_still_measured(earlytok, extra):
    whole, result = split(earlytok, SLIDING), split(earlytok, extra())
    assert standings(result) == ["measured"] * 4
    for name in SAMPLED_TERMS:
        for key in ("nats", "low", "high"):
            assert result["terms"][name][key] == approx(whole["terms"][name][key], abs=4e-4)


def test_half_of_the_documents_are_a_sample_and_say_so(earlytok):
    whole, result = split(earlytok, SLIDING), split(earlytok, take(SLIDING, SLIDING["doc"] % 2 == 0))
    assert standings(result) == ["sampled"] * 3 + ["measured"]
    assert "has 12 of the 24 documents" in result["verdict"]
    for name in SAMPLED_TERMS:
        assert result["terms"][name]["low"] < whole["terms"][name]["nats"] < result["terms"][name]["high"]


@pytest.mark.parametrize("stride", [KNEE, KNEE // 2])
def test_windows_locked_to_the_baselines_are_no_sample(earlytok, stride):
    locked = take(SLIDING, SLIDING["start"] % stride == 0)
    assert split(earlytok, locked)["terms"]["long_range"]["status"] == "estimated"
    sample = sample_windows(CAND, SIZES, KNEE)
    alone, both = (split(earlytok, *extras)["terms"]["long_range"] for extras in ([sample], [locked, sample]))
    assert (both["status"], both["nats"]) == ("sampled", approx(alone["nats"]))


def test_four_documents_are_no_sample(earlytok):
    result = split(earlytok, take(SLIDING, SLIDING["doc"] < 4))
    assert result["terms"]["long_range"]["status"] == "estimated"
    assert "too few documents" in result["verdict"]


def test_following_the_advice_samples_every_term(earlytok):
    baseline, models = score(BASE, SIZES, 200), {"baseline": BASE, "candidate": CAND}
    first = split(earlytok, baseline=baseline)
    assert [run["sample_cost"] for run in first["needed"]] == approx([8 / 9] * 2)
    assert all(run["sample_command"] in first["verdict"] for run in first["needed"])
    samples = [sample_windows(models[run["model"]], SIZES, KNEE) for run in first["needed"]]
    assert standings(split(earlytok, samples[0], baseline=baseline)) == [
        "estimated",
        "sampled",
        "sampled",
        "estimated",
    ]
    result = split(earlytok, *samples, baseline=baseline)
    assert standings(result) == ["sampled"] * 4
    assert result["other_order"]["early"]["status"] == "sampled"
    assert sum(result["terms"][name]["nats"] for name in twins.TERMS) == approx(
        result["terms"]["total"]["nats"]
    )


def test_several_seeds_take_samples(earlytok):
    dumps = []
    for seed in range(2):
        model = Model(seed=20 + seed)
        runs = {
            f"a{seed}": score(Model(seed=10 + seed, handicap=0.1), SIZES, KNEE),
            f"b{seed}": score(model, SIZES, 256),
            f"c{seed}": sample_windows(model, SIZES, KNEE),
        }
        dumps += [
            f"{name},seed={seed},model={'old' if name[0] == 'a' else 'new'}"
            for name in save(earlytok.folder, **runs)
        ]
    result = earlytok.json("compare", *dumps)
    assert (len(result["seeds"]), standings(result)) == (2, ["sampled"] * 3 + ["measured"])

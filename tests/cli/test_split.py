"""What a split must get right whatever the data: its sum, its standing, its advice and its verdict."""

import numpy as np
import pytest
from pytest import approx
from simulation import KNEE, Model, lengths, save, score, score_windows
from twins import TERMS

BASE, CAND, SIZES = Model(seed=1, handicap=0.1), Model(seed=2, long_range=0.05), lengths(12, 400, 1200)


def standings(result):
    return [result["terms"][name]["status"] for name in TERMS]


@pytest.mark.parametrize("seed", range(24))
def test_terms_add_up_and_the_advice_measures_them(earlytok, seed):
    random = np.random.default_rng(seed)
    models = {"baseline": BASE if seed % 3 else CAND, "candidate": CAND}
    windows = [int(random.choice(choices)) for choices in ([16, 30, 32, 100], [24, 64, 250, 512])]
    strides = [int(random.choice([window, window, window // 2, 1])) for window in windows]
    runs = [score(*given) for given in zip(models.values(), [SIZES] * 2, windows, strides, strict=True)]
    dumps = save(earlytok.folder, a=runs[0], b=runs[1])
    options = ["--horizon", random.choice([12, 16, 32, 50])] if seed % 2 else []
    result = earlytok.json("compare", *dumps, *options)
    parts = [
        term["nats"] for name, term in result["terms"].items() if name != "total" and term["nats"] is not None
    ]
    assert sum(parts) == approx((runs[0]["nll"] - runs[1]["nll"]).mean(), abs=1e-9)
    assert bool(result["needed"]) == bool({"estimated", "unidentified"} & set(standings(result)))

    extra = {
        run["model"]: score_windows(models[run["model"]], SIZES, run["window"], run["stride"])
        for run in result["needed"]
    }
    result = earlytok.json("compare", *dumps, *save(earlytok.folder, **extra), *options)
    assert set(standings(result)) <= {"measured", "untested"}
    assert sum(result["terms"][name]["nats"] for name in TERMS) == approx(
        result["terms"]["total"]["nats"], abs=1e-9
    )


@pytest.mark.parametrize("planted", [0, 0.05, -0.3])
@pytest.mark.parametrize("status", ["measured", "estimated"])
def test_a_planted_effect_is_recovered_and_none_is_invented(earlytok, planted, status):
    model, sizes = Model(seed=3, long_range=planted), lengths(30, 1000, 3000)
    dumps = {"a": score(BASE, sizes, KNEE), "b": score(model, sizes, 256)}
    if status == "measured":
        dumps["c"] = score_windows(model, sizes, KNEE, 4)
    result = earlytok.json("compare", *save(earlytok.folder, **dumps))
    term = result["terms"]["long_range"]
    assert term["status"] == status
    assert term["low"] < planted * (dumps["b"]["context"] > KNEE).mean() < term["high"]
    assert (
        (term["low"] < 0 < term["high"]) == (planted == 0) == ("tokens is inconclusive" in result["verdict"])
    )
    assert ("an estimated" in result["verdict"]) == (status == "estimated")


def test_a_coarse_stride_does_not_stand_for_the_horizon(earlytok):
    dumps = save(
        earlytok.folder,
        a=score(BASE, SIZES, KNEE),
        b=score(CAND, SIZES, 256),
        c=score_windows(CAND, SIZES, KNEE, 8),
    )
    assert standings(earlytok.json("compare", *dumps)) == ["measured", "estimated", "estimated", "measured"]


def test_a_stand_in_widens_the_intervals_toward_the_exact_value(earlytok):
    dumps = save(
        earlytok.folder,
        a=score(CAND, SIZES, 16),
        b=score(CAND, SIZES, 256),
        exact=score_windows(CAND, SIZES, 16, 1),
        coarse=score_windows(CAND, SIZES, 16, 2),
    )
    exact, coarse = (earlytok.json("compare", *dumps[:2], extra)["terms"] for extra in dumps[2:])
    for name, side in (("long_range", -1), ("early", 1)):
        term = coarse[name]
        lopsided = term["low"] + term["high"] - 2 * term["nats"]
        assert side * lopsided > side * (exact[name]["nats"] - term["nats"]) > 0


def test_twice_the_window_is_unidentified(earlytok):
    result = earlytok.json(
        "compare", *save(earlytok.folder, a=score(CAND, SIZES, KNEE), b=score(CAND, SIZES, 2 * KNEE))
    )
    assert standings(result) == ["measured", "unidentified", "unidentified", "measured"]
    assert result["terms"]["early"]["nats"] is None
    assert result["terms"]["unidentified"]["nats"] == approx(result["terms"]["total"]["nats"])


def test_a_collapsing_baseline_does_not_pass_for_a_better_candidate(earlytok):
    dumps = save(
        earlytok.folder, a=score(Model(seed=1, long_range=-2), SIZES, 256), b=score(CAND, SIZES, 256)
    )
    result = earlytok.json("compare", *dumps)
    assert result["terms"]["long_range"]["status"] == "untested"
    assert all(
        words in result["verdict"]
        for words in ("not tested", "train_length=", "--horizon", "a turns upward at context 33")
    )
    assert "b turns" not in result["verdict"]
    result = earlytok.json("compare", *dumps, "--train-length", KNEE)
    assert (result["horizon"], result["horizon_source"]) == (KNEE, "the training length")
    assert standings(result) == ["estimated", "measured", "unidentified", "unidentified"]


def test_no_shares_of_a_gain_that_may_be_nothing(earlytok):
    result = earlytok.json(
        "compare", *save(earlytok.folder, a=score(Model(4), SIZES, 64), b=score(Model(5), SIZES, 64))
    )
    assert "not reliably" in result["verdict"]
    assert {term["share"] for term in result["terms"].values()} == {None}


def test_a_first_sample_that_misleads_is_corrected(earlytok):
    """The first 100,000 tokens are in short documents, on which the two models agree."""
    sizes = [20] * 5000 + SIZES
    baseline, candidate = score(CAND, sizes, KNEE), score(CAND, sizes, 256)
    baseline["nll"] += 0.2 * (baseline["doc"] >= 5000)
    result = earlytok.json("compare", *save(earlytok.folder, a=baseline, b=candidate))
    assert (result["horizon"], result["one_model"]) == (KNEE, False)
    assert standings(result)[:3] == ["estimated"] * 3


class TestWhichModel:
    @pytest.fixture
    def dumps(self, earlytok):
        extra = score_windows(CAND, SIZES, KNEE, 4)
        rounded = extra | {"nll": extra["nll"] + np.random.default_rng(0).normal(0, 0.02, extra["nll"].shape)}
        quantised = score(CAND, SIZES, KNEE)
        quantised["nll"] += np.random.default_rng(1).normal(0, 0.02, len(quantised["nll"]))
        save(
            earlytok.folder,
            a=score(BASE, SIZES, KNEE),
            b=score(CAND, SIZES, 256),
            rounded=rounded,
            extra=extra,
            third=score_windows(Model(9), SIZES, KNEE, 4),
            quantised=quantised,
            original=score(CAND, SIZES, KNEE),
        )

    def test_rounding_noise_joins_the_nearer_model(self, earlytok, dumps):
        assert earlytok.json("compare", "a.h5", "b.h5", "rounded.h5")["runs"][2]["model"] == "candidate"

    def test_a_third_model_is_refused_unless_named(self, earlytok, dumps):
        assert "model=" in earlytok.refusal("compare", "a.h5", "b.h5", "third.h5")
        assert (
            standings(earlytok.json("compare", "a.h5", "b.h5,model=x", "third.h5,model=x"))
            == ["measured"] * 4
        )

    def test_a_quantised_copy_is_another_model(self, earlytok, dumps):
        assert not earlytok.json("compare", "quantised.h5", "b.h5")["one_model"]
        assert earlytok.json("compare", "quantised.h5", "b.h5", "--model", "x")["one_model"]
        assert len(earlytok.json("windows", "original.h5", "quantised.h5")["models"]) == 2
        assert len(earlytok.json("windows", "original.h5", "rounded.h5")["models"]) == 1

    def test_prefixes_of_longer_windows_can_be_ruled_out(self, earlytok, dumps):
        assert "prefixes=no" in earlytok.refusal("ppl", "extra.h5,at=16,prefixes=no")
        command = ["compare", "extra.h5,at=16", "b.h5", "--horizon", 32]
        assert earlytok.json(*command)["terms"]["long_range"]["status"] == "measured"
        command = ["compare", "a.h5", "extra.h5,prefixes=no", "--horizon", 16]
        assert earlytok.json(*command)["terms"]["model"]["status"] != "measured"


def test_a_few_identical_scores_show_one_model(earlytok):
    dumps = save(
        earlytok.folder,
        a=score(CAND, [600], 20),
        b=score(CAND, [600], 48, 8),
        c=score_windows(CAND, [600], 20, 2),
    )
    assert earlytok.json("compare", *dumps)["one_model"]


class TestSeeds:
    HANDICAPS = (0.10, 0.16, 0.07)

    @pytest.fixture
    def runs(self, earlytok):
        for seed, handicap in enumerate(self.HANDICAPS):
            model = Model(seed=20 + seed, handicap=handicap / 4)
            save(
                earlytok.folder,
                **{
                    f"a{seed}": score(Model(10 + seed, handicap), SIZES, KNEE),
                    f"b{seed}": score_windows(model, SIZES, 256),
                    f"c{seed}": score_windows(model, SIZES, KNEE, 4),
                },
            )
        return lambda *names: [
            f"{name}.h5,seed={name[1]},model={'old' if name[0] == 'a' else 'new'}" for name in names
        ]

    def test_the_interval_covers_seeds_and_text(self, earlytok, runs):
        each = [
            earlytok.json("compare", *runs(f"a{i}", f"b{i}", f"c{i}"))["terms"]["model"] for i in range(3)
        ]
        result = earlytok.json("compare", *runs("a0", "b0", "c2", "b1", "a2", "c0", "a1", "b2", "c1"))
        values, term = [one["nats"] for one in each], result["terms"]["model"]
        assert sorted(row["model"] for row in result["seeds"]) == approx(sorted(values))
        assert (term["status"], term["nats"]) == ("measured", approx(np.mean(values)))
        assert term["se"] == approx(
            np.hypot(np.std(values, ddof=1) / np.sqrt(3), np.mean([one["se"] for one in each]))
        )
        assert (
            4 < (term["high"] - term["nats"]) / term["se"] < 4.303
        )  # t for a little over 2 degrees of freedom

    def test_sides_may_have_different_seeds(self, earlytok, runs):
        losses = [run["nll"] for run in earlytok.json("ppl", *runs("a0", "a1", "a2", "b0", "b1"))["runs"]]
        total = earlytok.json("compare", *runs("a0", "b0", "a1", "a2", "b1"))["terms"]["total"]
        assert total["nats"] == approx(np.mean(losses[:3]) - np.mean(losses[3:]))
        assert total["se"] ** 2 > np.var(losses[:3], ddof=1) / 3 + np.var(losses[3:], ddof=1) / 2

    def test_an_extra_run_needs_its_seeds_main_run(self, earlytok, runs):
        assert "seed" in earlytok.refusal("compare", *runs("a0", "b0", "a1", "b1", "c2"))

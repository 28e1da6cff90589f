"""What a split must get right whatever the data: its sum, its standing, its advice and its verdict."""

import numpy as np
import pytest
from pytest import approx
from simulation import KNEE, Model, lengths, save, score, score_windows, take
from twins import TERMS, gain_interval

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
    assert (term["low"] < 0 < term["high"]) == (planted == 0) == ("at most" in result["verdict"])
    assert ("an estimated" in result["verdict"]) == (status == "estimated")


def test_a_coarse_stride_does_not_stand_for_the_horizon(earlytok):
    dumps = save(
        earlytok.folder,
        a=score(BASE, SIZES, KNEE),
        b=score(CAND, SIZES, 256),
        c=score_windows(CAND, SIZES, KNEE, 8),
    )
    result = earlytok.json("compare", *dumps)
    assert standings(result) == ["measured", "estimated", "estimated", "measured"]
    assert "windows do not start all over" in result["verdict"]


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


class TestSentences:
    def verdict(self, earlytok, baseline, candidate):
        dumps = save(
            earlytok.folder,
            a=score(baseline, SIZES, KNEE),
            b=score(candidate, SIZES, 256),
            c=score_windows(candidate, SIZES, KNEE, 1),
        )
        result = earlytok.json("compare", *dumps)
        return result["verdict"], result["terms"]

    def test_a_tight_interval_round_zero_is_an_answer(self, earlytok):
        verdict, terms = self.verdict(earlytok, BASE, Model(seed=2))
        most = 100 * terms["long_range"]["high"] / terms["total"]["nats"]
        assert f"beyond 32 tokens is at most {most:.{int(most < 1)}f}% of the gain" in verdict

    def test_terms_that_pull_both_ways_are_given_in_nats(self, earlytok):
        verdict, terms = self.verdict(earlytok, BASE, Model(seed=2, long_range=-0.1))
        assert terms["total"]["low"] > 0 > terms["long_range"]["high"]
        assert "%" not in verdict
        assert f"{terms['long_range']['nats']:.3f} nats" in verdict

    def test_an_estimated_share_shows_its_interval(self, earlytok):
        dumps = save(earlytok.folder, a=score(BASE, SIZES, KNEE), b=score(CAND, SIZES, 256))
        result = earlytok.json("compare", *dumps)
        shares = [
            f"{100 * result['terms']['early'][key]:.0f}" for key in ("share", "share_low", "share_high")
        ]
        assert "an estimated {}% ({} to {}%)".format(*shares) in result["verdict"]

    @pytest.mark.parametrize("short", ["a", "b"])
    def test_unpaired_tokens_are_told(self, earlytok, short):
        runs = {"a": score(BASE, SIZES, KNEE), "b": score(CAND, SIZES, 256)}
        kept = runs[short]["doc"] > 0
        runs[short] = take(runs[short], kept)
        verdict = earlytok.json("compare", *save(earlytok.folder, **runs))["verdict"]
        assert f"leaves out {100 * (1 - kept.mean()):.0f}% of the tokens of {'ab'[short == 'a']}" in verdict


def test_the_other_order_changes_the_context_first(earlytok):
    baseline, candidate = score(BASE, SIZES, KNEE), score(CAND, SIZES, 200)
    extras = {name: score_windows(model, SIZES, KNEE, 1) for name, model in (("c", CAND), ("d", BASE))}
    dumps = save(earlytok.folder, a=baseline, b=candidate, **extras)
    assert "other_order" not in earlytok.json("compare", *dumps[:3])
    result = earlytok.json("compare", *dumps)
    place = (baseline["doc"], baseline["pos"], np.minimum(candidate["context"], KNEE))
    middle, other = BASE.loss(*place), result["other_order"]
    for name, values in (("early", baseline["nll"] - middle), ("model", middle - CAND.loss(*place))):
        assert [other[name][key] for key in ("nats", "low", "high")] == approx(
            gain_interval(values, baseline["doc"], is_lopsided=name == "early")
        )
    assert other["interaction"]["nats"] == approx(result["terms"]["early"]["nats"] - other["early"]["nats"])
    assert "order matters" not in result["verdict"]
    assert result["own_gain"]["nats"] == approx((score(CAND, SIZES, KNEE)["nll"] - candidate["nll"]).mean())


def test_long_range_is_given_for_first_and_later_windows(earlytok):
    candidate = score(CAND, SIZES, 256)
    is_later = candidate["pos"] > 256
    is_far = candidate["context"] > KNEE
    candidate["nll"] += 0.2 * (is_far & is_later)
    dumps = save(earlytok.folder, a=score(BASE, SIZES, KNEE), b=candidate, c=score(CAND, SIZES, KNEE, 1))
    found = earlytok.json("compare", *dumps)["long_range_by_window"]
    gain = CAND.loss(candidate["doc"], candidate["pos"], KNEE) - candidate["nll"]
    for name, rows in (("first", is_far & ~is_later), ("later", is_far & is_later)):
        assert (found[name]["tokens"], found[name]["nats"]) == (rows.sum(), approx(gain[rows].mean()))
    assert found["first"]["low"] > 0 > found["later"]["high"]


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

    def test_a_third_model_is_refused_whatever_its_name(self, earlytok, dumps):
        far = score_windows(Model(9, handicap=0.4), SIZES, KNEE, 4)
        save(earlytok.folder, far=far)
        for name in ("", ",model=candidate"):
            message = earlytok.refusal(
                "compare", "a.h5", "b.h5,precision=int4", f"far.h5,precision=float32{name}"
            )
            assert "its precision is float32 and the candidate's int4" in message
            assert "model=" not in message

    def test_a_name_chooses_among_the_models_that_the_scores_allow(self, earlytok, dumps):
        command = ["compare", "quantised.h5", "b.h5"]
        extra = score_windows(CAND, SIZES, KNEE, 4)
        extra["nll"] += np.random.default_rng(2).normal(0, 0.1, extra["nll"].shape)
        save(earlytok.folder, between=extra)
        assert "add model=baseline or model=candidate" in earlytok.refusal(*command, "between.h5")
        assert standings(earlytok.json(*command, "between.h5,model=candidate")) == ["measured"] * 4

    def test_a_quantised_copy_is_another_model_whatever_its_name(self, earlytok, dumps):
        for options in ([], ["--model", "x"]):
            assert not earlytok.json("compare", "quantised.h5", "b.h5", *options)["one_model"]
            assert len(earlytok.json("windows", "original.h5", "quantised.h5", *options)["models"]) == 2
        assert len(earlytok.json("windows", "original.h5", "rounded.h5")["models"]) == 1

    def test_one_model_is_one_whatever_its_names(self, earlytok, dumps):
        assert earlytok.json("compare", "original.h5,model=x", "b.h5,model=y")["one_model"]

    def test_an_offset_widens_the_terms_that_use_it(self, earlytok, dumps):
        extra = score_windows(CAND, SIZES, KNEE, 4)
        save(earlytok.folder, raised=extra | {"nll": extra["nll"] + 0.04})
        true, result = (earlytok.json("compare", "a.h5", "b.h5", name) for name in ("extra.h5", "raised.h5"))
        assert result["runs"][2]["offset"] == approx(0.04)
        for name in ("model", "long_range"):
            term = result["terms"][name]
            assert abs(term["nats"] - true["terms"][name]["nats"]) > 0.03
            assert term["low"] < true["terms"][name]["nats"] < term["high"]
        assert result["terms"]["total"] == true["terms"]["total"]

    def test_a_run_that_rounding_gave_to_the_baseline_is_advised_back(self, earlytok, dumps):
        """As in bfloat16, where a model's scores differ a little from one window to another."""
        long = score(CAND, SIZES, 256)
        long["nll"] += np.random.default_rng(3).normal(0, 0.02, len(long["nll"]))
        command = ["compare", "original.h5", *save(earlytok.folder, long=long)]
        assert "give it model=candidate" in earlytok.json(*command, "extra.h5")["verdict"]
        assert standings(earlytok.json(*command, "extra.h5,model=candidate")) == ["measured"] * 4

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
        assert "Each of the two takes its own t (Banerjee" in result["methods"]

    def test_a_share_has_an_interval_across_seeds(self, earlytok, runs):
        each = [
            earlytok.json("compare", *runs(f"a{i}", f"b{i}", f"c{i}"))["terms"]["early"] for i in range(3)
        ]
        result = earlytok.json("compare", *runs("a0", "b0", "c0", "a1", "b1", "c1", "a2", "b2", "c2"))
        term, total = result["terms"]["early"], result["terms"]["total"]
        assert 0 < term["share_low"] < min(one["share"] for one in each)
        assert max(one["share"] for one in each) < term["share_high"] < term["high"] / total["low"]

    def test_sides_may_have_different_seeds(self, earlytok, runs):
        losses = [run["nll"] for run in earlytok.json("ppl", *runs("a0", "a1", "a2", "b0", "b1"))["runs"]]
        total = earlytok.json("compare", *runs("a0", "b0", "a1", "a2", "b1"))["terms"]["total"]
        assert total["nats"] == approx(np.mean(losses[:3]) - np.mean(losses[3:]))
        assert total["se"] ** 2 > np.var(losses[:3], ddof=1) / 3 + np.var(losses[3:], ddof=1) / 2

    def test_an_extra_run_needs_its_seeds_main_run(self, earlytok, runs):
        assert "seed" in earlytok.refusal("compare", *runs("a0", "b0", "a1", "b1", "c2"))

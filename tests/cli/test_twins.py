"""ppl, curve, windows and compare against their naive twins."""

import numpy as np
import pytest
import twins
from pytest import approx
from scipy.optimize import brentq
from simulation import KNEE, Model, context_of, flatten, lengths, save, score, score_windows, take

BASE, CAND = Model(seed=1, handicap=0.1), Model(seed=2, long_range=0.05)
TEXTS = {"documents": lengths(9), "two": [2500, 700], "stream": [9000]}
each_text = pytest.mark.parametrize("sizes", TEXTS.values(), ids=TEXTS)


def groups(scores):
    return twins.groups_of(scores["doc"], scores["pos"])


@each_text
def test_ppl(earlytok, sizes):
    scores = score(BASE, sizes, 64)
    scores["bytes"] = scores["pos"] % 5 + 1
    scores["group"] = np.where(scores["pos"] % 300 < 100, "code", "prose")
    run = earlytok.json("ppl", *save(earlytok.folder, a=scores))["runs"][0]
    assert (run["nll"], run["se"]) == approx(twins.mean(scores["nll"], groups(scores)))
    assert (run["tokens"], run["documents"], run["window"]) == (sum(sizes), len(sizes), 64)
    assert run["bits_per_byte"] == approx(scores["nll"].sum() / scores["bytes"].sum() / np.log(2))
    assert [part["group"] for part in run["groups"]] == ["code", "prose"]
    for part in run["groups"]:
        own = scores["group"] == part["group"]
        assert (part["nll"], part["se"]) == approx(twins.mean(scores["nll"][own], groups(scores)[own]))


def test_equal_documents_give_the_plain_interval(earlytok):
    run = earlytok.json("ppl", *save(earlytok.folder, a=score(BASE, [500] * 5, 64)))["runs"][0]
    assert np.log(run["high"]) - run["nll"] == approx(2.776445 * run["se"])


@each_text
def test_the_interval_allows_for_unequal_groups(earlytok, sizes):
    scores = score(BASE, sizes, 64)
    run = earlytok.json("ppl", *save(earlytok.folder, a=scores))["runs"][0]
    expected = twins.mean_interval(scores["nll"], groups(scores), are_blocks=len(sizes) == 1)
    assert [run["nll"], run["nll_low"], run["nll_high"]] == approx(expected)


@pytest.mark.parametrize(
    ("longest", "offset", "takes_floor"), [(6000, 0, True), (6000, 1, False), (3500, 0, False)]
)
def test_a_document_that_holds_most_of_the_text_may_be_typical_by_luck(
    earlytok, longest, offset, takes_floor
):
    scores = score(BASE, [*range(100, 300, 10), longest], 64)
    nll, doc = scores["nll"], scores["doc"]
    nll += doc % 3
    nll[doc == 20] += nll[doc < 20].mean() - nll[doc == 20].mean() + offset
    floor, plain = twins.least_half_width(nll, doc), twins.mean_interval(nll, doc)[2] - nll.mean()
    assert (floor > plain) == (offset == 0)
    (dump,) = save(earlytok.folder, a=scores)
    run = earlytok.json("ppl", dump)["runs"][0]
    assert [run["nll"] - run["nll_low"], run["nll_high"] - run["nll"]] == approx(
        [floor if takes_floor else plain] * 2
    )
    (row,) = earlytok.json("windows", dump)["models"][0]["windows"]
    assert row["nonoverlapping"]["high"] == approx(run["high"])
    assert np.log(row["sliding"]["high"] / row["sliding"]["ppl"]) > 0.9 * floor * takes_floor


@pytest.mark.parametrize("sizes", [lengths(9), [9000]], ids=["documents", "stream"])
def test_a_share_ends_where_its_remainder_differs_from_zero_or_further_for_skew(earlytok, sizes):
    baseline, same, candidate = score(BASE, sizes, 64), score(CAND, sizes, 64), score(CAND, sizes, 256)
    dumps = save(earlytok.folder, a=baseline, b=candidate, c=same, d=score(CAND, sizes, 64, 1))
    term = earlytok.json("compare", *dumps)["terms"]["model"]
    model, total = baseline["nll"] - same["nll"], baseline["nll"] - candidate["nll"]
    share, parts = term["share"], groups(baseline)

    def remainder(share):
        return twins.mean_interval(model - share * total, parts, are_blocks=len(sizes) == 1)

    low, high = brentq(lambda s: remainder(s)[1], -9, share), brentq(lambda s: remainder(s)[2], share, 9)
    se, half = twins.mean(model - share * total, parts)[1] / total.mean(), min(share - low, high - share)
    down, up = twins.skew_shifts(lambda kept: (model - share * total)[kept].mean(), parts)
    assert down or up
    assert term["share_low"] == approx(min(low, share - half + se * down))
    assert term["share_high"] == approx(max(high, share + half + se * up))


def test_a_share_of_a_total_that_only_just_shows_has_no_outer_end(earlytok):
    sizes = lengths(9)
    baseline, same, candidate = score(BASE, sizes, 64), score(CAND, sizes, 64), score(CAND, sizes, 256)
    extras = save(earlytok.folder, b=candidate, c=same, d=score(CAND, sizes, 64, 1))
    gain, low, _ = twins.gain_interval(baseline["nll"] - candidate["nll"], groups(baseline))
    baseline["nll"] += 1.1 * (gain - low) - gain
    result = earlytok.json("compare", *save(earlytok.folder, a=baseline), *extras)
    early = result["terms"]["early"]
    assert (0 < early["share_low"] < early["share"], early["share_high"]) == (True, None)
    assert "%" not in result["verdict"].partition("Use of context")[0]


def test_two_documents_take_the_t_of_uniform_groups(earlytok):
    run = earlytok.json("ppl", *save(earlytok.folder, a=score(BASE, [900, 700], 64)))["runs"][0]
    assert run["nll_high"] - run["nll"] == approx(19 * run["se"])


def test_copies_of_one_document_have_its_interval(earlytok):
    one = score(BASE, [3000], 64)
    copies = {name: np.tile(column, 3) for name, column in one.items()} | {"doc": np.repeat([0, 1, 2], 3000)}
    alone, thrice = (earlytok.json("ppl", dump) for dump in save(earlytok.folder, one=one, copies=copies))
    figures = ("nll", "se", "nll_low", "nll_high")
    assert [thrice["runs"][0][key] for key in figures] == approx([alone["runs"][0][key] for key in figures])
    assert thrice["runs"][0]["tokens"] == 9000
    assert "all have the same scores" in str(thrice["notes"])


def test_one_token_has_no_interval(earlytok):
    run = earlytok.json("ppl", *save(earlytok.folder, a=score(BASE, [1], 64)))["runs"][0]
    assert (run["tokens"], run["se"], run["low"]) == (1, None, None)


@pytest.mark.parametrize(
    ("bins", "edges"),
    [("log2", 2 ** np.arange(10)), ("50", np.arange(50, 600, 50)), ("3,40,41", [3, 40, 41])],
)
@pytest.mark.parametrize("stride", [1, 100, 512])
def test_curve(earlytok, bins, edges, stride):
    scores = score(CAND, lengths(12, 5, 900), 512, stride)
    found = earlytok.json("curve", *save(earlytok.folder, a=scores), "--bins", bins)["runs"][0]["bins"]
    index = np.searchsorted(edges, scores["context"])
    assert [row["nll_within"] for row in found] == approx(twins.within(scores, index))
    for row, number in zip(found, np.unique(index), strict=True):
        own = take(scores, index == number)
        assert row["from"] <= own["context"].min() <= own["context"].max() <= row["to"]
        assert (row["tokens"], row["documents"]) == (len(own["nll"]), len(set(own["doc"])))
        assert (row["nll"], row["se"]) == approx(twins.mean(own["nll"], own["doc"]))
    assert sum(row["token_share"] for row in found) == approx(1)
    assert sum(row["excess_share"] for row in found) == approx(1)


def test_within_removes_the_effect_of_long_documents(earlytok):
    (earlytok.folder / "a.csv").write_text("doc,context,nll\na,1,3\na,2,3\nb,1,1\nb,2,1\nb,3,1\nb,4,1\n")
    bins = earlytok.json("curve", "a.csv")["runs"][0]["bins"]
    assert [row["nll"] for row in bins] == [2, 2, 1]
    assert [row["nll_within"] for row in bins] == approx([10 / 6] * 3)


@pytest.mark.parametrize(("at", "window", "stride"), [("64", 64, 64), ("50/16", 50, 16), ("8", 8, 8)])
@pytest.mark.parametrize("layout", [dict, flatten])
def test_selecting_a_protocol(earlytok, at, window, stride, layout):
    sizes = TEXTS["documents"]
    save(earlytok.folder, a=layout(score_windows(CAND, sizes, 64, 8)))
    run = earlytok.json("ppl", f"a.h5,at={at}")["runs"][0]
    assert (run["tokens"], run["nll"]) == (
        sum(sizes),
        approx(score(CAND, sizes, window, stride)["nll"].mean()),
    )
    assert "stride 4" in earlytok.refusal("ppl", "a.h5,at=64/4")


@each_text
def test_windows(earlytok, sizes):
    dumps = save(earlytok.folder, a=score_windows(CAND, sizes, 128, 16), b=score(CAND, sizes, 32, 1))
    (model,) = earlytok.json("windows", *dumps)["models"]
    assert [(row["window"], row["sliding"]["stride"]) for row in model["windows"]] == [
        (16, 2), (32, 1), (64, 16), (128, 16)]  # fmt: skip
    for row in model["windows"][1:]:
        apart, sliding = (score(CAND, sizes, row["window"], s) for s in (None, row["sliding"]["stride"]))
        assert np.log(row["nonoverlapping"]["ppl"]) == approx(apart["nll"].mean())
        assert np.log(row["sliding"]["ppl"]) == approx(sliding["nll"].mean())
        curse = twins.mean(apart["nll"] - sliding["nll"], groups(apart))
        assert (row["curse"]["nats"], row["curse"]["se"]) == approx(curse)
        assert row["sliding"]["cost"] == row["window"] / row["sliding"]["stride"]


@each_text
def test_estimated_sliding(earlytok, sizes):
    scores = score(CAND, sizes, 100)
    (row,) = earlytok.json("windows", *save(earlytok.folder, a=scores))["models"][0]["windows"]
    sliding = twins.estimated_sliding(scores, 100)
    curse = twins.jackknife(lambda kept: scores["nll"][kept].mean() - sliding(kept), groups(scores))
    assert row["sliding"]["status"] == "estimated"
    assert (row["curse"]["nats"], row["curse"]["se"]) == approx(curse, abs=1e-7)


@pytest.mark.parametrize(("sizes", "status"), [([40, 64], "untested"), ([70, 90], "unidentified")])
def test_sliding_needs_documents_that_outlast_the_window(earlytok, sizes, status):
    (row,) = earlytok.json("windows", *save(earlytok.folder, a=score(CAND, sizes, 64)))["models"][0][
        "windows"
    ]
    assert (row["sliding"]["status"], row["sliding"]["ppl"], row["curse"]["nats"]) == (status, None, None)


@each_text
@pytest.mark.parametrize("base_window", [KNEE, 4 * KNEE])
@pytest.mark.parametrize("stride", [1, 4])
def test_measured_split(earlytok, sizes, base_window, stride):
    baseline, candidate = score(BASE, sizes, base_window), score(CAND, sizes, 300)
    extra = {name: score_windows(model, sizes, KNEE, stride) for name, model in (("c", CAND), ("d", BASE))}
    result = earlytok.json(
        "compare", *save(earlytok.folder, a=baseline, b=candidate, **extra), "--horizon", KNEE
    )
    stand_in = context_of(baseline["pos"], KNEE, stride)
    # The main runs themselves sometimes come closer to the horizon.
    closest = [np.where(run["context"] <= KNEE, run["context"], 0) for run in (baseline, candidate)]
    assert all((context <= stand_in).all() for context in closest)
    for name, values in twins.measured_terms((BASE, CAND), baseline, candidate, KNEE, stand_in).items():
        term = result["terms"][name]
        assert (term["nats"], term["se"]) == approx(twins.mean(values, groups(baseline)), abs=1e-9), name
        assert (term["status"], term["share"]) == (
            "measured",
            approx(term["nats"] / result["terms"]["total"]["nats"]),
        )
    for row in result["bins"]:
        own = (row["from"] <= candidate["context"]) & (candidate["context"] <= row["to"])
        assert row["nats"] == approx((baseline["nll"] - candidate["nll"])[own].mean())
    assert result["stand_in_from"] == (KNEE if stride == 1 else 29)


def test_the_split_moves_with_the_horizon(earlytok):
    sizes = TEXTS["documents"]
    baseline, candidate = score(CAND, sizes, 16), score(CAND, sizes, 256)
    result = earlytok.json(
        "compare", *save(earlytok.folder, a=baseline, b=candidate, c=score_windows(CAND, sizes, 64, 1))
    )
    assert [row["horizon"] for row in result["horizons"]] == [2, 4, 8, 16, 32, 64]
    for row in result["horizons"]:
        expected = twins.measured_terms((CAND, CAND), baseline, candidate, row["horizon"])
        assert [row["terms"][name]["nats"] for name in twins.TERMS] == approx(
            [expected[name].mean() for name in twins.TERMS]
        )


@each_text
@pytest.mark.parametrize(("model", "base_window"), [(BASE, KNEE), (CAND, KNEE), (BASE, 75)])
def test_estimated_split(earlytok, sizes, model, base_window):
    baseline, candidate = score(model, sizes, base_window), score(CAND, sizes, 256)
    terms = earlytok.json("compare", *save(earlytok.folder, a=baseline, b=candidate), "--horizon", KNEE)[
        "terms"
    ]
    values, errors = twins.jackknife(
        twins.estimated_terms(baseline, candidate, KNEE, model is CAND), groups(baseline)
    )
    assert terms["long_range"]["status"] == terms["early"]["status"] == "estimated"
    assert [terms[name]["nats"] for name in twins.TERMS] == approx(values, abs=1e-6)
    assert [terms[name]["se"] for name in twins.TERMS] == approx(errors, abs=1e-6)


@pytest.mark.parametrize("sizes", [lengths(9), [2500, 2000, 2200]], ids=["documents", "three"])
def test_an_estimate_allows_for_its_fit(earlytok, sizes):
    baseline, candidate = score(BASE, sizes, KNEE), score(CAND, sizes, 256)
    dumps = save(earlytok.folder, a=baseline, b=candidate)
    early = earlytok.json("compare", *dumps, "--horizon", KNEE)["terms"]["early"]
    twin = twins.estimated_interval(
        twins.estimated_terms(baseline, candidate, KNEE), "early", baseline["doc"]
    )
    assert [early[key] for key in ("nats", "low", "high")] == approx(twin, abs=1e-5)


def test_the_estimate_holds_for_very_long_contexts(earlytok):
    sizes = [40_000] * 5
    baseline, candidate = score(BASE, sizes, 4096), score(CAND, sizes, 40_000)
    terms = earlytok.json("compare", *save(earlytok.folder, a=baseline, b=candidate))["terms"]
    values = twins.estimated_terms(baseline, candidate, 4096)(baseline["pos"] > 0)
    assert [terms[name]["nats"] for name in twins.TERMS] == approx(values, abs=1e-5)


def test_the_gap_from_tokens_that_are_not_shared(earlytok):
    baseline, candidate = score(BASE, lengths(6), 64), score(CAND, lengths(6), 64)
    late = candidate["context"] > 32
    result = earlytok.json("compare", *save(earlytok.folder, a=baseline, b=take(candidate, late)))
    assert [run["unshared"] for run in result["runs"]] == [(~late).sum(), 0]
    assert result["gap"] == approx(baseline["nll"].mean() - candidate["nll"][late].mean())
    assert result["gap_from_unshared"] == approx(baseline["nll"].mean() - baseline["nll"][late].mean())

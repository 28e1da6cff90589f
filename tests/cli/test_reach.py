"""reach against naive twins and planted truths."""

import h5py
import numpy as np
import pytest
from conftest import ROOT
from pytest import approx
from simulated_tokens import Corpus, write_table
from twins import ratio_se

TRAINED = 32


def law(context):
    return 2.0 * context**-0.6


def reach(earlytok, *dumps):
    (model,) = earlytok.json("reach", *dumps)["models"]
    return model


def matched(scores, late, early):
    """Least squares of loss on document and range, and its jackknife error."""
    cells = []
    for doc in np.unique(scores.doc):
        a, b = (scores.loss[(scores.doc == doc) & np.isin(scores.context, each)] for each in (late, early))
        if len(a) and len(b):
            weight = len(a) * len(b) / (len(a) + len(b))
            cells.append((weight * (a.mean() - b.mean()), weight))
    sums, weights = np.array(cells).T
    return sums.sum() / weights.sum(), ratio_se(sums, weights)


def test_the_fixed_curve_matches_a_twin(earlytok, tmp_path):
    text = Corpus(np.linspace(90, 700, 9), lambda c, t: law(c), noise=0.1)
    long, short = text.write(tmp_path / "long.h5", 128, 16), text.write(tmp_path / "short.h5", 16, 2)
    model = reach(earlytok, "long.h5", "short.h5")
    held = {}
    for doc, pos, context, loss in [*long.tolist(), *short.tolist()]:
        held.setdefault((doc, pos), {})[context] = loss
    table = []
    for (doc, _), losses in held.items():
        found = [max((c for c in losses if r["from"] <= c <= r["to"]), default=0) for r in model["fixed"]]
        if all(found):
            table.append((doc, found, [losses[c] for c in found]))
    docs, contexts, losses = (np.array(column) for column in zip(*table, strict=True))
    assert model["fixed_tokens"] == len(table) > 200
    assert {16, 64, 128} <= {row["to"] for row in model["fixed"]}
    best = losses.mean(0).argmin()
    for i, row in enumerate(model["fixed"]):
        assert (row["context"], row["nll"]) == approx((contexts[:, i].mean(), losses[:, i].mean()))
        excess = np.bincount(docs, losses[:, i] - losses[:, best])
        assert row["excess"]["nats"] == approx(excess.sum() / len(docs))
        assert row["excess"]["se"] == approx(ratio_se(excess, np.bincount(docs)))


def test_fixed_tokens_are_free_of_token_mix(earlytok, tmp_path):
    """Late tokens are far easier, and context past 24 is worth nothing."""
    text = Corpus([100, 200, 400] * 3, lambda c, t: 0.25 * np.log2(24 / np.minimum(c, 24)) + 3 * (t.pos < 60))
    text.write(tmp_path / "all.h5", 96, 1)
    model = reach(earlytok, "all.h5")
    assert model["effective_context"] == {"tokens": 24, "low": 24, "high": 24, "status": "measured"}
    worth = {row["to"]: row["doubling"]["nats"] for row in model["fixed"]}
    assert worth[1] is None
    assert [worth[c] for c in (2, 8, 24, 48, 96)] == approx([0.25, 0.25, 0.25, 0, 0], abs=1e-5)


def test_a_dump_with_one_score_a_token_has_no_fixed_curve(earlytok, tmp_path):
    text = Corpus([300] * 6, lambda c, t: law(c))
    text.write(tmp_path / "all.h5", 64, 8)
    for dump in ("all.h5,at=64", "all.h5,prefixes=no"):
        model = reach(earlytok, dump)
        assert (model["fixed_tokens"], model["effective_context"]["tokens"]) == (0, None)


def test_the_in_context_score_matches_a_twin_and_ignores_short_documents(earlytok, tmp_path):
    lengths = np.array([100] * 5 + [600, 1100, 1600] * 3)
    scores = Corpus(lengths, lambda c, t: law(c) + 5 * (t.length < 500)).write(tmp_path / "a.h5", 512)
    score = reach(earlytok, "a.h5")["in_context"]
    assert (score["nats"], score["se"]) == approx(matched(scores, [500], [50]))
    smoothed = score["smoothed"]
    assert (smoothed["nats"], smoothed["se"]) == approx(matched(scores, range(438, 501), range(44, 51)))
    assert smoothed["low"] < law(469) - law(47) < smoothed["high"] < 0.5


def test_the_power_law_recovers_a_planted_one(earlytok, tmp_path):
    Corpus([1000] * 6, lambda c, t: law(c), spread=0).write(tmp_path / "a.h5", 500)
    fit = reach(earlytok, "a.h5")["power_law"]
    assert [fit[name]["value"] for name in "abp"] == approx([1, 2, 0.6], abs=1e-5)
    assert fit["lacks_fit"] is False


def test_the_power_law_matches_a_search_over_every_position(earlytok, tmp_path):
    scores = Corpus([4096] * 12, lambda c, t: law(c), spread=0.3).write(tmp_path / "a.h5", 128)
    means = np.bincount(scores.context, scores.loss)[1:] / np.bincount(scores.context)[1:]
    exponents = np.linspace(0.5, 0.7, 201)
    lines = [np.polyfit(np.arange(1, 129) ** -p, means, 1, full=True) for p in exponents]
    best = np.argmin([line[1][0] for line in lines])
    fit = reach(earlytok, "a.h5")["power_law"]
    assert [fit[name]["value"] for name in "bap"] == approx([*lines[best][0], exponents[best]], abs=2e-3)
    assert fit["p"]["low"] < 0.6 < fit["p"]["high"]
    assert fit["lacks_fit"] is False


def test_a_curve_that_goes_flat_lacks_fit(earlytok, tmp_path):
    Corpus([4096] * 12, lambda c, t: 2 - 0.25 * np.minimum(c, 8), spread=0.3).write(tmp_path / "a.h5", 128)
    assert reach(earlytok, "a.h5")["power_law"]["lacks_fit"] is True


@pytest.mark.parametrize(
    "curve",
    [
        lambda c: 0 * c,
        lambda c: c / 2,
        lambda c: 90.0 * (c == 1),
        lambda c: 9.0 * (c % 2),
        lambda c: np.log(c),
    ],
)
@pytest.mark.parametrize("lengths", [[2], [5], [6, 1], [3, 3, 3, 3, 3, 64], [128] * 5])
def test_no_curve_upsets_the_fit(earlytok, tmp_path, curve, lengths):
    Corpus(lengths, lambda c, t: curve(c), spread=0).write(tmp_path / "a.h5", 64, train_length=4)
    fit = reach(earlytok, "a.h5").get("power_law")
    assert fit is None or 0.01 <= fit["p"]["value"] <= 4


def breaking(at, by):
    return lambda c, t: law(np.minimum(c, TRAINED)) + by * (c >= at)


def test_rises_match_a_twin_and_find_a_late_break(earlytok, tmp_path):
    scores = Corpus([5000] * 10, breaking(97, 1)).write(tmp_path / "a.h5", 256, train_length=TRAINED)
    model = reach(earlytok, "a.h5")
    assert model["break"] == {"status": "found", "context": 97, "to": 112, "tested_to": 256}
    assert model["power_law"]["up_to"] == TRAINED
    for rise in model["rises"]:
        twin = matched(scores, range(rise["from"], rise["to"] + 1), range(25, 33))
        assert (rise["nats"], rise["se"], rise["basis"]) == (*map(approx, twin), "same documents")


def test_the_same_tokens_show_a_break_too_small_for_one_dump(earlytok, tmp_path):
    text = Corpus([3000] * 8, breaking(41, 0.05), noise=0.02)
    long = text.write(tmp_path / "long.h5", 128, train_length=TRAINED)
    short = text.write(tmp_path / "short.h5", TRAINED, 4)
    assert reach(earlytok, "long.h5")["break"]["status"] == "none"
    model = reach(earlytok, "long.h5", "short.h5")
    assert model["break"]["context"] == 41
    near = {(doc, pos): loss for doc, pos, context, loss in short.tolist() if context > 28}
    last = model["rises"][-1]
    twin = [loss - near[doc, pos] for doc, pos, context, loss in long.tolist() if context >= last["from"]]
    assert (last["nats"], last["scores"], last["basis"]) == (approx(np.mean(twin)), len(twin), "same tokens")


@pytest.mark.parametrize("documents", [200, 3000])
def test_harder_long_documents_are_no_break(earlytok, tmp_path, documents):
    text = Corpus([40, 40, 40, 200] * (documents // 4), lambda c, t: 2.0 * (t.length > 40))
    text.write(tmp_path / "a.h5", 200, train_length=TRAINED)
    assert reach(earlytok, "a.h5")["break"] == {
        "status": "none",
        "context": None,
        "to": None,
        "tested_to": 200,
    }


def test_easy_openings_are_reported_as_a_doubt_and_not_a_break(earlytok, tmp_path):
    text = Corpus([200] * 400, lambda c, t: 0.2 * (t.pos > 40), spread=0.3)
    text.write(tmp_path / "a.h5", 200, train_length=TRAINED)
    found = earlytok.json("reach", "a.h5")
    assert found["models"][0]["break"]["status"] == "none"
    assert "whose mix could explain that" in found["verdict"]


def test_a_rise_in_an_opening_that_documents_share_is_no_break(earlytok, tmp_path):
    def curve(context, token):
        return law(context) + 0.3 * ((token.pos == 36) & (context == 36))

    text = Corpus([128] * 20, curve, noise=0.02)
    text.write(tmp_path / "long.h5", 128, train_length=TRAINED)
    text.write(tmp_path / "short.h5", TRAINED, 4)
    result = earlytok.json("reach", "long.h5", "short.h5")
    assert result["models"][0]["break"]["status"] == "none"
    assert "near context 36, but does not stay so" in result["verdict"]


def test_noise_in_many_ranges_is_no_break(earlytok, tmp_path):
    """Noise is far above the least rise that counts, so this rests on the correction for many tests."""
    alarms = 0
    for seed in range(40):
        text = Corpus([512] * 8, lambda c, t: 0 * c, spread=20, seed=seed)
        text.write(tmp_path / "a.h5", 256, train_length=TRAINED)
        alarms += reach(earlytok, "a.h5")["break"]["status"] == "found"
    assert alarms <= 2


@pytest.mark.parametrize(("by", "status"), [(0, "none"), (5, "found")])
def test_one_long_document_is_judged(earlytok, tmp_path, by, status):
    Corpus([6000], breaking(1025, by)).write(tmp_path / "a.h5", 6000, train_length=1024)
    found = earlytok.json("reach", "a.h5")
    (model,) = found["models"]
    assert model["break"]["status"] == status
    if by:
        assert model["rises"][0]["basis"] == "few documents"
        assert 1025 <= model["break"]["context"] < 1200
    else:
        assert "too little to rule out a rise of" in found["verdict"]


def test_no_break_beyond_is_claimed_without_a_training_length(earlytok, tmp_path):
    Corpus([900] * 6, breaking(33, 0)).write(tmp_path / "a.h5", 128)
    assert "give its train_length=" in earlytok.json("reach", "a.h5")["verdict"]
    assert reach(earlytok, "a.h5,train_length=128")["break"]["status"] == "untested"
    assert reach(earlytok, "a.h5,train_length=32")["break"]["status"] == "none"


@pytest.mark.parametrize("keys", ["", ",train_length=256", ",train_length=4096"])
def test_a_break_inside_the_training_length_is_found(earlytok, tmp_path, keys):
    scores = Corpus([5000] * 10, breaking(97, 1)).write(tmp_path / "a.h5", 256)
    model = reach(earlytok, "a.h5" + keys)
    assert model["break"] == {"status": "found", "context": 97, "to": 112, "tested_to": None}
    assert [(rise["from"], rise["reference"]) for rise in model["rises"]] == [(97, 64), (113, 64)]
    first = model["rises"][0]
    assert (first["nats"], first["se"]) == approx(matched(scores, range(97, 113), range(49, 65)))
    assert model["power_law"]["up_to"] == 64


@pytest.mark.parametrize("documents", [1, 3, 8])
@pytest.mark.parametrize("train_length", [64, 1024])
def test_a_shorter_nonoverlapping_run_gives_the_same_tokens(earlytok, tmp_path, documents, train_length):
    text = Corpus([24000 // documents] * documents, breaking(97, 0.05), noise=0.02)
    long = text.write(tmp_path / "long.h5", 128, train_length=train_length)
    short = text.write(tmp_path / "short.h5", 64)
    assert reach(earlytok, "long.h5")["break"]["context"] is None
    found = earlytok.json("reach", "long.h5", "short.h5")
    assert "breaks at or before context 97 to " in found["verdict"]
    rise = next(rise for rise in found["models"][0]["rises"] if rise["worse"])
    twin = (long.loss - short.loss)[(long.context >= 97) & (long.context <= rise["to"])]
    assert (rise["basis"], rise["reference"], rise["scores"]) == ("shorter run", 64, len(twin))
    assert rise["nats"] == approx(twin.mean())


@pytest.mark.parametrize(("opening", "status"), [(0, "untested"), (2, "found")])
def test_an_opening_known_by_heart_is_no_break(earlytok, tmp_path, opening, status):
    text = Corpus([200] * 50, lambda c, t: opening - 0.9 + 3 * (t.pos > 64), spread=0.1)
    text.write(tmp_path / "a.h5", 200, train_length=1024)
    found = earlytok.json("reach", "a.h5")
    assert found["models"][0]["break"]["status"] == status
    assert "at window 64 would settle it" in found["verdict"]


def test_ranges_whose_interval_says_nothing_are_left_out(earlytok, tmp_path):
    Corpus([512] * 30, breaking(33, 0)).write(tmp_path / "a.h5", 256, train_length=TRAINED)
    rises = reach(earlytok, "a.h5")["rises"]
    assert rises[0]["from"] > TRAINED + 8
    assert all(rise["high"] - rise["low"] <= 1 for rise in rises)
    Corpus([256] * 6, breaking(33, 0), spread=20).write(tmp_path / "b.h5", 256, train_length=TRAINED)
    assert reach(earlytok, "b.h5")["break"]["status"] == "untested"


def test_each_model_is_reported_apart(earlytok, tmp_path):
    for name, by in (("sound", 0), ("broken", 3)):
        text = Corpus([2000] * 8, breaking(33, by), noise=0.3, model=name)
        text.write(tmp_path / f"{name}_long.h5", 128, train_length=TRAINED)
        text.write(tmp_path / f"{name}_short.h5", TRAINED, 4)
    models = earlytok.json("reach", "sound_long.h5", "broken_long.h5", "broken_short.h5", "sound_short.h5")
    assert [(m["name"], m["break"]["context"]) for m in models["models"]] == [("sound", None), ("broken", 33)]


def test_threads_and_row_order_change_nothing(earlytok, tmp_path):
    scores = Corpus([9000, 300, 4000] * 3, breaking(70, 1), noise=0.1).write(tmp_path / "a.h5", 128, 8)
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file.attrs["train_length"] = TRAINED
    one, three = (earlytok.run("reach", "a.h5", "--format=json", f"--threads={n}").stdout for n in (1, 3))
    assert one == three
    write_table(tmp_path / "mixed.h5", scores, np.random.default_rng(0).permutation(len(scores)))
    ordered, mixed = reach(earlytok, "a.h5"), reach(earlytok, "mixed.h5,train_length=32")
    assert (mixed["break"], mixed["fixed_tokens"]) == (ordered["break"], ordered["fixed_tokens"])
    for table, key in (("fixed", "nll"), ("rises", "se")):
        assert [row[key] for row in mixed[table]] == approx([row[key] for row in ordered[table]], abs=1e-9)
    assert mixed["power_law"]["p"] == approx(ordered["power_law"]["p"], abs=1e-6)


def test_contexts_of_millions_on_fixed_tokens(earlytok, tmp_path):
    contexts = [1000, 100_000, 3_000_000]
    rows = [
        f"{doc},{4_000_000 + i},{context},{9 - 0.25 * np.log2(context) + i % 3}\n"
        for doc in range(5)
        for i in range(30)
        for context in contexts
    ]
    (tmp_path / "far.csv").write_text("doc,pos,context,nll\n" + "".join(rows))
    fixed = reach(earlytok, "far.csv")["fixed"]
    assert [row["context"] for row in fixed] == contexts
    assert [row["doubling"]["nats"] for row in fixed[1:]] == approx([0.25, 0.25])


def test_levels_follow_the_whole_text_and_not_its_start(earlytok, tmp_path):
    scores = Corpus([70_000, 70_000], lambda c, t: law(c)).write(tmp_path / "all.h5", 16, 4)
    kept = scores[(scores.doc == 1) | (scores.context > 12)]
    write_table(tmp_path / "a.h5", kept)
    model = reach(earlytok, "a.h5")
    assert model["fixed"][0]["to"] == 4
    assert model["fixed_tokens"] == approx(70_000 / 4, abs=4)


def test_the_shipped_alibi_model_does_not_break(earlytok):
    dumps = [ROOT / "data" / name for name in ("alibi_w512.h5", "alibi_w64_s8.h5")]
    for count in (1, 2):
        assert reach(earlytok, *dumps[:count])["break"]["status"] == "none"

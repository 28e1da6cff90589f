"""What windows and reach make of a sample: against naive twins, and against the complete run."""

import runpy

import h5py
import numpy as np
import pytest
import twins
from conftest import ROOT
from pytest import approx
from simulation import Model, flatten, lengths, save, score, score_windows, take

MODEL = Model(seed=2, long_range=0.05)
SIZES = lengths(12, 1500, 4000)
WINDOW, STRIDE = 64, 8


def sample_of(windows, seed=0, one_in=9):
    """One window in nine, from a random offset in each document."""
    docs = np.unique(windows["doc"], return_inverse=True)[1]
    offsets = np.random.default_rng(seed).integers(one_in, size=docs.max() + 1)
    return take(windows, windows["start"] // STRIDE % one_in == offsets[docs])


def sample(sizes=SIZES):
    return sample_of(score_windows(MODEL, sizes, WINDOW, STRIDE))


def row_of(result):
    (model,) = result["models"]
    return next(row for row in model["windows"] if row["window"] == WINDOW)


def doubling(context):
    return np.ceil(np.log2(context)).astype(int)


def paired(whole, windows):
    """The sample's scores, with the place of each one's token in the whole run."""
    scores = flatten(windows)
    return scores, np.searchsorted(whole["doc"], scores["doc"]) + scores["pos"] - 1


def twin(whole, windows):
    """The nonoverlapping and sliding losses and their gap, for a selection of the whole run's tokens."""
    scores, place = paired(whole, windows)
    change, later = scores["nll"] - whole["nll"][place], whole["pos"] > WINDOW

    def shifted(kept, token_strata, score_strata, is_used):
        is_used = is_used & (kept & later)[place]
        strata, tokens = np.unique(token_strata[kept & later], return_counts=True)
        means = [change[is_used & (score_strata == stratum)].mean() for stratum in strata]
        return whole["nll"][kept].mean() + tokens @ means / kept.sum()

    def statistic(kept):
        own = doubling(whole["context"])
        sliding = shifted(kept, own, own[place], scores["context"] > WINDOW - STRIDE)
        apart = whole["nll"][kept].mean()
        if whole["context"].max() > WINDOW:
            apart = shifted(
                kept, doubling((whole["pos"] - 1) % WINDOW + 1), doubling(scores["context"]), True
            )
        return np.array([apart, sliding, apart - sliding])

    return statistic


@pytest.mark.parametrize(("whole_window", "status"), [(WINDOW, "measured"), (256, "sampled")])
def test_the_sampled_figures_match_a_twin(earlytok, whole_window, status):
    whole, windows = score(MODEL, SIZES, whole_window), sample()
    row = row_of(earlytok.json("windows", *save(earlytok.folder, a=whole, b=windows)))
    (apart, sliding, curse), errors = twins.jackknife(twin(whole, windows), whole["doc"])
    assert (row["nonoverlapping"]["status"], row["sliding"]["status"]) == (status, "sampled")
    assert np.log([row["nonoverlapping"]["ppl"], row["sliding"]["ppl"]]) == approx([apart, sliding])
    assert (row["curse"]["nats"], row["curse"]["se"]) == approx((curse, errors[2]))
    assert (row["sliding"]["stride"], row["sliding"]["cost"]) == (STRIDE, approx(8 / 9, abs=0.02))


@pytest.mark.parametrize("whole", ["alibi_w64_s8.h5,at=64", "alibi_w512.h5"])
def test_samples_of_a_real_run_cover_its_curse(earlytok, whole):
    complete = ROOT / "data" / "alibi_w64_s8.h5"
    truth = row_of(earlytok.json("windows", complete))
    with h5py.File(complete) as file:
        windows = {name: file[name][()] for name in file if name not in ("token", "bytes")}
    covered = 0
    for seed in range(20):
        save(earlytok.folder, sample=sample_of(windows, seed))
        row = row_of(earlytok.json("windows", ROOT / "data" / whole, "sample.h5"))
        assert row["sliding"]["status"] == "sampled"
        assert row["sliding"]["ppl"] == approx(truth["sliding"]["ppl"], rel=0.02)
        covered += row["curse"]["low"] < truth["curse"]["nats"] < row["curse"]["high"]
    assert covered >= 18


def test_a_sample_is_never_taken_for_a_whole_run(earlytok):
    save(earlytok.folder, a=score(MODEL, SIZES, WINDOW), b=sample())
    alone = earlytok.json("windows", "b.h5")
    row = row_of(alone)
    assert (row["nonoverlapping"]["ppl"], row["sliding"]["ppl"]) == (None, None)
    assert "b is a sample" in " ".join(alone["findings"])
    both = earlytok.json("windows", "b.h5", "a.h5")
    assert [each["run"] for each in both["models"][0]["strides"]] == ["a"]
    assert earlytok.json("curve", "b.h5")["runs"][0]["protocol"] == "window 64, a sample"


def test_a_sample_with_one_window_a_document_is_known(earlytok):
    windows = sample([100] * 200)
    first = np.unique(windows["doc"], return_index=True)[1]
    save(earlytok.folder, b=take(windows, first))
    assert row_of(earlytok.json("windows", "b.h5"))["nonoverlapping"]["ppl"] is None


def test_a_nonoverlapping_run_with_holes_is_no_sample(earlytok):
    windows = score_windows(MODEL, SIZES, WINDOW)
    row = row_of(
        earlytok.json("windows", *save(earlytok.folder, a=take(windows, windows["start"] % 256 > 0)))
    )
    assert (row["nonoverlapping"]["status"], row["sliding"]["status"]) == ("measured", "estimated")


def test_a_sample_outranks_a_coarse_stride_but_not_a_fine_one(earlytok):
    save(earlytok.folder, a=score(MODEL, SIZES, WINDOW), b=sample())
    for stride, status in ((32, "sampled"), (STRIDE, "measured")):
        save(earlytok.folder, c=score(MODEL, SIZES, WINDOW, stride))
        sliding = row_of(earlytok.json("windows", "a.h5", "b.h5", "c.h5"))["sliding"]
        assert (sliding["status"], sliding["stride"], sliding["coarse"]) == (status, STRIDE, False)


@pytest.mark.parametrize("fault", ["few documents", "locked phase"])
def test_a_sample_that_does_not_qualify_is_set_aside(earlytok, fault):
    windows = sample()
    kept = windows["doc"] < 4 if fault == "few documents" else windows["start"] % WINDOW < 32
    dumps = save(earlytok.folder, a=score(MODEL, SIZES, WINDOW), b=take(windows, kept))
    result = earlytok.json("windows", *dumps)
    assert row_of(result)["sliding"] == approx(row_of(earlytok.json("windows", "a.h5"))["sliding"])
    assert "--window 64 --stride 8" in " ".join(result["findings"])


def test_a_sliding_run_on_half_the_documents_is_sampled(earlytok):
    apart, sliding = score(MODEL, SIZES, WINDOW), score(MODEL, SIZES, WINDOW, STRIDE)
    half = apart["doc"] < 6
    result = earlytok.json("windows", *save(earlytok.folder, a=apart, b=take(sliding, half)))
    found = row_of(result)["sliding"]
    expected = apart["nll"].mean() - (apart["nll"] - sliding["nll"])[half].mean()
    assert (found["status"], np.log(found["ppl"])) == ("sampled", approx(expected))
    assert "b has 6 of the 12 documents." in result["notes"]


def test_advice_offers_the_sample_first_and_following_it_works(earlytok):
    save(earlytok.folder, a=score(MODEL, SIZES, WINDOW), b=sample())
    for command in ("windows", "reach"):
        advice = next(note for note in earlytok.json(command, "a.h5")["notes"] if "--sample" in note)
        assert advice.index("0.89 of a pass") < advice.index("costs 8")
        result = earlytok.json(command, "a.h5", "b.h5")
        assert not any("--sample" in note for note in result["notes"])
    assert result["models"][0]["effective_context"]["status"] == "sampled"


def test_a_report_takes_a_sample_for_an_extra_run(earlytok):
    dumps = save(earlytok.folder, a=score(MODEL, SIZES, WINDOW), b=sample(), c=score(MODEL, SIZES, 256))
    report = earlytok.json("report", dumps[0], dumps[2], dumps[1])
    assert row_of(report["windows"]) == row_of(earlytok.json("windows", *dumps))
    assert row_of(report["windows"])["sliding"]["status"] == "sampled"
    assert [run["name"] for run in report["curve"]["runs"]] == ["a", "c"]


def test_the_sampled_curve_matches_a_twin(earlytok):
    whole, windows = score(MODEL, SIZES, 256), sample()
    (model,) = earlytok.json("reach", *save(earlytok.folder, a=whole, b=windows))["models"]
    scores, place = paired(whole, windows)
    change, is_fixed = scores["nll"] - whole["nll"][place], whole["context"] > 128
    rows = model["fixed"]
    assert [row["to"] for row in rows] == [1, 2, 4, 8, 16, 32, 64, 256]
    assert model["fixed_tokens"] == is_fixed.sum()

    def losses(kept):
        is_used = (kept & is_fixed)[place]
        levels = [(scores["context"] >= row["from"]) & (scores["context"] <= row["to"]) for row in rows[:-1]]
        changes = [change[is_used & level].mean() for level in levels]
        return whole["nll"][kept & is_fixed].mean() + np.array([*changes, 0])

    values, _ = twins.jackknife(losses, whole["doc"])
    excess, errors = twins.jackknife(lambda kept: losses(kept) - losses(kept)[values.argmin()], whole["doc"])
    assert [row["nll"] for row in rows] == approx(values)
    assert [row["excess"]["nats"] for row in rows] == approx(excess)
    assert [row["excess"]["se"] for row in rows] == approx(errors)


@pytest.mark.parametrize("command", ["windows", "reach"])
def test_threads_change_no_sampled_figure(earlytok, command):
    sizes = [90_000]
    dumps = save(earlytok.folder, a=score(MODEL, sizes, 256), b=sample(sizes))
    one, three = (earlytok.run(command, *dumps, "--format=json", f"--threads={n}").stdout for n in (1, 3))
    assert one == three
    assert '"sampled"' in one


def scorer_sample(sizes, window):
    """The windows that `earlytok-score --window K --sample` chooses."""
    # Importing it would need the scorer's own requirements.
    sample_protocol = runpy.run_path(ROOT / "src/python/earlytok/score/windows.py")["sample_protocol"]
    rows = sample_protocol(window).windows(sizes, [str(doc) for doc in range(len(sizes))])
    context = np.arange(1, window + 1)
    nll = MODEL.loss(rows["doc"][:, None], rows["start"][:, None] + context, context)
    nll = np.where(context <= rows["length"][:, None], nll, np.nan)
    return {"doc": rows["doc"], "start": rows["start"], "nll": nll}


# Up to 71, the windows of a sample may overlap (15, 20, 23), touch (18, 63) or lie one token apart (8, 71).
@pytest.mark.parametrize("window", [8, 15, 18, 20, 23, 50, 63, 71, 100])
def test_the_scorer_s_sample_serves_at_any_window(earlytok, window):
    sizes = lengths(60, 600, 1200)
    whole, longer, sampled = save(
        earlytok.folder,
        a=score(MODEL, sizes, window),
        b=score(MODEL, sizes, 256),
        c=scorer_sample(sizes, window),
    )
    report = earlytok.json("report", sampled, whole, longer)
    assert [run["name"] for run in report["ppl"]["runs"]] == ["a", "b"]
    assert report["compare"]["terms"]["long_range"]["status"] == "sampled"
    (model,) = earlytok.json("windows", whole, sampled)["models"]
    row = next(row for row in model["windows"] if row["window"] == window)
    apart, sliding = (score(MODEL, sizes, window, stride)["nll"].mean() for stride in (window, window // 8))
    assert row["sliding"]["status"] == "sampled"
    assert row["curse"]["nats"] == approx(apart - sliding, abs=3 * row["curse"]["se"])
    assert "only a sample" in earlytok.refusal("report", sampled)


def test_windows_drawn_at_random_are_a_sample(earlytok):
    every = score_windows(MODEL, SIZES, WINDOW, STRIDE)
    save(earlytok.folder, a=take(every, np.random.default_rng(0).random(len(every["doc"])) < 1 / 9))
    assert "only a sample" in earlytok.refusal("report", "a.h5")


def test_a_stated_stride_shows_a_sample_that_covers_its_one_document(earlytok):
    save(earlytok.folder, a=score_windows(MODEL, [3000], 23, 18))
    assert earlytok.json("report", "a.h5")["ppl"]["runs"][0]["tokens"] == 3000
    with h5py.File(earlytok.folder / "a.h5", "a") as file:
        file.attrs.update(window=23, stride=2)
    assert "only a sample" in earlytok.refusal("report", "a.h5")


def test_positions_that_run_on_through_the_documents_make_no_sample(earlytok):
    whole = score(MODEL, SIZES, 23)
    save(earlytok.folder, a=whole | {"pos": np.arange(1, sum(SIZES) + 1)})
    assert earlytok.json("report", "a.h5")["ppl"]["runs"][0]["tokens"] == sum(SIZES)

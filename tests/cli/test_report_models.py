"""Which runs a report takes for one model when some match or nearly match, and what it calls that model."""

import numpy as np
import pytest
from pytest import approx
from simulation import Model, save, score, score_windows
from test_leaderboard import MODELS, SIZES, by_name, interval, write_grid

# They have the same losses up to a context of 32.
PLAIN, EXTENDED = Model(1, long_range=-1), Model(1, long_range=0.05)


@pytest.mark.parametrize("order", [1, -1])
def test_a_model_is_not_lent_the_longer_window_of_another_that_matches_it_so_far(earlytok, order):
    runs = {
        "extended_w32": score(EXTENDED, SIZES, 32),
        "plain_w128": score(PLAIN, SIZES, 128),
        "plain_w32": score(PLAIN, SIZES, 32),
        "twin_w32": score(MODELS["twin"], SIZES, 32),
    }
    dumps = [f"{path},model={path.split('_')[0]}" for path in save(earlytok.folder, **runs)]
    report = earlytok.json("report", *dumps[::order])
    rows = by_name(report["leaderboard"]["table"])
    assert (rows["extended"]["w128"], rows["extended"]["rank"]) == (None, "1 to 2")
    assert rows["plain"]["w128"] == approx(np.exp(runs["plain_w128"]["nll"].mean()))
    assert report["verdict"].endswith(" plain gets worse at the longest window.")


@pytest.mark.parametrize(
    "keys", [(",model=x", ",model=plain"), (",name=x", ",name=plain"), ("", ""), (",model=x", "")]
)
def test_a_model_whose_runs_have_two_names_goes_by_that_of_the_longer(earlytok, keys):
    runs = {"extended": score(EXTENDED, SIZES, 32), "plain": score(PLAIN, SIZES, 128)}
    short, long, twin = save(earlytok.folder, **runs, twin=score(MODELS["twin"], SIZES, 32))
    report = earlytok.json("report", short + keys[0], long + keys[1], twin)
    assert [row["model"] for row in report["leaderboard"]["table"]] == ["plain", "twin"]
    assert report["windows"]["models"][0]["name"] == report["reach"]["models"][0]["name"] == "plain"


@pytest.mark.parametrize("name", ["mine", "candidate"])
@pytest.mark.parametrize(
    "other", [Model(2), Model(1, handicap=0.02)], ids=["another seed", "a quantised copy"]
)
def test_a_renamed_run_stays_with_its_model_beside_a_namesake_with_other_scores(earlytok, name, other):
    runs = {"short": score(Model(1), SIZES, 32), "long": score(Model(1), SIZES, 128)}
    short, long, namesake = save(earlytok.folder, **runs, namesake=score(other, SIZES, 128))
    result = earlytok.json("windows", f"{short},model=a", f"{long},model={name}", f"{namesake},model=a")
    assert [model["windows"][-1]["window"] for model in result["models"]] == [128, 128]


def test_the_run_in_which_two_models_part_does_not_widen_their_split(earlytok):
    runs = {
        "plain_w32": score(PLAIN, SIZES, 32),
        "extended_w128": score(EXTENDED, SIZES, 128),
        "plain_w32_s4": score_windows(PLAIN, SIZES, 32, 4),
        "plain_w128": score(PLAIN, SIZES, 128),
    }
    dumps = [f"{path},model={path.split('_')[0]}" for path in save(earlytok.folder, **runs)]
    found, alone = earlytok.json("report", *dumps)["compare"], earlytok.json("compare", *dumps[:3])
    assert interval(found["terms"]["long_range"]) == approx(interval(alone["terms"]["long_range"]))


def test_a_sliding_run_serves_the_split_of_every_model_that_has_its_losses(earlytok):
    runs = {
        "plain_w32": score(PLAIN, SIZES, 32),
        "plain_w128": score(PLAIN, SIZES, 128),
        "extended_w32": score(EXTENDED, SIZES, 32),
        "extended_w128": score(EXTENDED, SIZES, 128),
        "extended_w32_s4": score_windows(EXTENDED, SIZES, 32, 4),
    }
    dumps = [f"{path},model={path.split('_')[0]}" for path in save(earlytok.folder, **runs)]
    gains = by_name(earlytok.json("report", *dumps)["leaderboard"]["gains"])
    for name in ("plain", "extended"):
        terms = earlytok.json("compare", f"{name}_w32.h5", f"{name}_w128.h5", "extended_w32_s4.h5")["terms"]
        assert gains[name]["status"] == "measured"
        assert gains[name]["long_range"]["nats"] == approx(terms["long_range"]["nats"])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("window", [128, 256])
def test_unnamed_runs_that_part_beyond_a_run_that_both_match_are_two_models(earlytok, window, order):
    runs = {"one": score(Model(1), SIZES, 128), "other": score(EXTENDED, SIZES, window)}
    dumps = save(earlytok.folder, short=score(EXTENDED, SIZES, 32), **runs)
    longest = [model["windows"][-1] for model in earlytok.json("windows", *dumps[::order])["models"]]
    assert [row["nonoverlapping"]["ppl"] for row in longest[::order]] == approx(
        [np.exp(run["nll"].mean()) for run in runs.values()]
    )


def test_a_quantised_copy_is_a_row_of_its_own(earlytok):
    dumps = write_grid(earlytok, protocols=[(32, 32), (128, 128)])
    board = earlytok.json("report", *[f"{dump},model=one,seed=0" for dump in dumps])["leaderboard"]
    assert set(by_name(board["table"])) == set(MODELS)


def test_rounding_between_a_models_runs_does_not_stop_its_split(earlytok):
    random, runs = np.random.default_rng(0), {}
    for name in ("best", "twin", "broken"):
        for label, protocol in [("w32", (32,)), ("w128", (128,)), ("s1", (32, 1))]:
            run = runs[f"{name}_{label}"] = score(MODELS[name], SIZES, *protocol)
            run["nll"] += random.normal(0, 0.02, len(run["nll"]))
    gain = earlytok.json("report", *save(earlytok.folder, **runs))["leaderboard"]["gains"][0]
    assert (gain["name"], gain["status"]) == ("best", "measured")
    assert gain["early"]["nats"] + gain["long_range"]["nats"] == approx(gain["total"]["nats"])

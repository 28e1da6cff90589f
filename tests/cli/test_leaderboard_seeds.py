"""A leaderboard of models with several training seeds."""

import numpy as np
import pytest
import twins
from pytest import approx
from scipy import stats
from simulation import Model, save, score, score_windows
from test_leaderboard import SIZES, by_name, write_grid

SEEDS = [Model(seed, handicap=0.1 * seed) for seed in range(3)]


def mean_loss(seeds, window):
    return np.mean([score(seed, SIZES, window)["nll"] for seed in seeds])


def write_seeds(earlytok, protocols_by_seed):
    """Those of the model e, after two other models. Sliding runs keep all their positions."""
    dumps = write_grid(earlytok, {"b": Model(7, handicap=0.05), "c": Model(8, handicap=1)}, [(32, 32)])
    for seed, protocols in enumerate(protocols_by_seed):
        for window, stride in protocols:
            run = {f"e{seed}_w{window}_s{stride}": score_windows(SEEDS[seed], SIZES, window, stride)}
            (path,) = save(earlytok.folder, **run)
            dumps.append(f"{path},model=e,seed={seed},window={window},stride={stride}")
    return dumps


@pytest.mark.parametrize(("plainer", "alike"), [([], SEEDS), ([(32, 32)], SEEDS[1:])])
def test_every_seed_is_ranked_and_the_gain_takes_the_most_that_were_scored_alike(earlytok, plainer, alike):
    both = [(32, 4), (128, 128)]
    board = earlytok.json("report", *write_seeds(earlytok, [plainer + both, both, both]))["leaderboard"]
    rank, gain = by_name(board["models"])["e"], by_name(board["gains"])["e"]
    assert [row["name"] for row in board["models"]] == ["b", "e", "c"]
    assert (rank["seeds"], rank["ppl"]) == (3, approx(np.exp(mean_loss(SEEDS, 32))))
    assert (gain["seeds"], gain["total"]["nats"]) == (
        len(alike),
        approx(mean_loss(alike, 32) - mean_loss(alike, 128)),
    )


def test_a_seed_with_only_another_window_is_ranked_where_the_contexts_coincide(earlytok):
    report = earlytok.json(
        "report", *write_seeds(earlytok, [[(32, 32), (128, 128)], [(32, 32)], [(128, 128)]])
    )
    runs = [score(seed, SIZES, 128) for seed in SEEDS]
    rank = by_name(report["leaderboard"]["models"])["e"]
    assert rank["seeds"] == 3
    assert rank["ppl"] == approx(np.exp(np.mean([run["nll"][run["context"] <= 32] for run in runs])))
    assert "The gain of e is from the 1 of its 3 seeds" in str(report["leaderboard"]["notes"])


def test_seeds_are_matched_by_the_protocols_that_their_scores_show(earlytok):
    dumps = []
    for seed, windows in enumerate([(32, 128), (128, 32), (64, 128, 32)]):
        runs = {f"e{seed}_w{window}": score(SEEDS[seed], SIZES, window) for window in windows}
        dumps += [f"{path},model=e,seed={seed}" for path in save(earlytok.folder, **runs)]
    total = earlytok.json("report", *dumps, "--pair=first")["compare"]["terms"]["total"]
    assert total["nats"] == approx(mean_loss(SEEDS, 32) - mean_loss(SEEDS, 128))


def test_seeds_are_one_row_whose_interval_takes_in_their_spread(earlytok):
    handicaps = {"a": [0, 0.1, 0.2], "b": [0.17], "c": [1]}
    runs, dumps = {}, []
    for name, each in handicaps.items():
        for seed, handicap in enumerate(each):
            runs[name, seed] = score(Model(len(runs), handicap), SIZES, 32)
            (path,) = save(earlytok.folder, **{f"{name}{seed}": runs[name, seed]})
            dumps.append(f"{path},model={name},seed={seed}")
    save(earlytok.folder, a_long=score(Model(0), SIZES, 128))
    board = earlytok.json("report", *dumps, "a_long.h5,model=a,seed=0")["leaderboard"]
    assert [(row["model"], row["seeds"], row["rank"]) for row in board["table"]] == [
        ("a", 3, "1 to 2"),
        ("b", 1, "1 to 2"),
        ("c", 1, "3"),
    ]
    own = np.array([runs["a", seed]["nll"] for seed in range(3)])
    gap, low, _ = twins.gain_interval(runs["b", 0]["nll"] - own.mean(axis=0), runs["b", 0]["doc"])
    between_seeds = stats.t.ppf(0.975, 2) * stats.sem(own.mean(axis=1))
    assert low > 0
    assert board["models"][1]["behind"]["low"] == approx(gap - np.hypot(gap - low, between_seeds))
    cells = {cell["window"]: cell for cell in board["models"][0]["cells"] if cell["status"] == "measured"}
    assert (cells[32]["ppl"], cells[32]["seeds"], cells[128]["seeds"]) == (approx(np.exp(own.mean())), 3, 1)
    assert (board["table"][0]["w32_status"], board["table"][0]["w128_status"]) == ("measured", "fewer seeds")
    assert board["gains"][0]["total"]["nats"] == approx(own[0].mean() - np.log(cells[128]["ppl"]))

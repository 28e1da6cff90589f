"""With several models a report leads with their table, their ranks and their gains."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
import twins
from pytest import approx
from simulation import KNEE, Model, lengths, sample_windows, save, score, score_windows, take

SIZES = lengths(12, 300, 700)
MODELS = {
    "best": Model(1, long_range=0.05),
    "twin": Model(2, handicap=0.2),
    "other_twin": Model(3, handicap=0.2),
    "broken": Model(4, handicap=0.5, long_range=-1),
}


def write_grid(earlytok, models=MODELS, protocols=((32, 32), (128, 128), (32, 1))):
    runs = {
        f"{name}_w{window}_s{stride}": score(model, SIZES, window, stride)
        for name, model in models.items()
        for window, stride in protocols
    }
    return save(earlytok.folder, **runs)


def by_name(rows):
    return {row.get("name", row.get("model")): row for row in rows}


def interval(estimate, key="nats"):
    return [estimate[key], estimate["low"], estimate["high"]]


def naive_ranking(runs, horizon=np.inf):
    """Each model's losses where all have one context, and the range of its ranks."""
    contexts = np.array([run["context"] for run in runs.values()])
    shared = (contexts == contexts[0]).all(axis=0) & (contexts[0] <= horizon)
    losses = {name: run["nll"][shared] for name, run in runs.items()}
    doc = next(iter(runs.values()))["doc"][shared]

    def beats(a, b):
        return a != b and twins.gain_interval(losses[b] - losses[a], doc)[1] > 0

    ranks = {
        name: (1 + sum(beats(other, name) for other in runs), sum(not beats(name, other) for other in runs))
        for name in runs
    }
    return losses, doc, ranks


def assert_ranked_as_by_hand(board, runs, horizon=np.inf):
    losses, doc, ranks = naive_ranking(runs, horizon)
    first, *rest = board["models"]
    assert [row["name"] for row in board["models"]] == sorted(runs, key=lambda name: losses[name].mean())
    assert board["tokens"] == len(doc)
    for row in board["models"]:
        assert (row["rank"], row["last_rank"]) == ranks[row["name"]]
        assert interval(row, "ppl") == approx(np.exp(twins.mean_interval(losses[row["name"]], doc)))
    for row in rest:
        gap = losses[row["name"]] - losses[first["name"]]
        assert interval(row["behind"]) == approx(twins.gain_interval(gap, doc))


def test_it_agrees_with_its_naive_twin(earlytok):
    report = earlytok.json("report", *write_grid(earlytok))
    board = report["leaderboard"]
    assert_ranked_as_by_hand(board, {name: score(model, SIZES, 32) for name, model in MODELS.items()})
    assert [row["rank"] for row in board["table"]] == ["1", "2 to 3", "2 to 3", "4"]
    for name, model in MODELS.items():
        short, long, sliding = (score(model, SIZES, *protocol) for protocol in [(32,), (128,), (32, 1)])
        row, gain = by_name(board["table"])[name], by_name(board["gains"])[name]
        assert [row["w32"], row["w128"], row["w32_s1"]] == approx(
            [np.exp(run["nll"].mean()) for run in (short, long, sliding)]
        )
        capped = model.loss(long["doc"], long["pos"], np.minimum(long["context"], KNEE))
        assert (gain["from"], gain["to"], gain["status"]) == (32, 128, "measured")
        assert interval(gain["total"]) == approx(
            twins.gain_interval(short["nll"] - long["nll"], long["doc"], is_lopsided=True)
        )
        assert gain["early"]["nats"] == approx((short["nll"] - capped).mean())
        assert gain["long_range"]["nats"] == approx((capped - long["nll"]).mean())


def test_the_headline_is_about_the_models(earlytok):
    verdict = earlytok.json("report", *write_grid(earlytok))["verdict"]
    assert verdict.startswith("At equal context (up to 32 tokens), best is the best of 4 models, ahead of ")
    assert "best gains most" in verdict
    assert verdict.endswith("broken gets worse at the longest window.")


def test_a_tie_for_first_is_told_as_one(earlytok):
    tied = {name: MODELS[name] for name in ("twin", "other_twin", "broken")}
    report = earlytok.json("report", *write_grid(earlytok, tied, [(32, 32)]))
    assert "twin tie for first of 3 models" in report["verdict"]
    assert [row["ranks"] for row in report["leaderboard"]["models"]] == ["1 to 2", "1 to 2", "3"]


def test_a_longer_window_does_not_win_a_higher_rank(earlytok):
    runs = {
        "short": score(Model(1), SIZES, 32),
        "long": score(Model(2, handicap=0.04), SIZES, 128),
        "slid": score(Model(3, handicap=0.3), SIZES, 64, 16),
    }
    assert runs["long"]["nll"].mean() < runs["short"]["nll"].mean()
    board = earlytok.json("report", *save(earlytok.folder, **runs))["leaderboard"]
    assert_ranked_as_by_hand(board, runs)
    assert (board["models"][0]["name"], board["equal_context"]) == ("short", 32)


@pytest.mark.parametrize(("keys", "options"), [(",train_length=32", []), ("", ["--horizon=32"])])
def test_contexts_past_the_horizon_do_not_count_in_the_ranks(earlytok, keys, options):
    runs = {name: score(model, SIZES, 128) for name, model in MODELS.items()}
    *dumps, last = save(earlytok.folder, **runs)
    assert_ranked_as_by_hand(earlytok.json("report", *dumps, last + keys, *options)["leaderboard"], runs, 32)


def test_the_horizon_chooses_the_window_that_gains_start_from(earlytok):
    dumps = write_grid(earlytok, protocols=[(16, 16), (32, 32), (128, 128)])
    for options, window in [([], 16), (["--horizon=32"], 32)]:
        board = earlytok.json("report", *dumps, *options)["leaderboard"]
        assert {(gain["from"], gain["to"]) for gain in board["gains"]} == {(window, 128)}
        assert board["equal_context"] == window


def test_a_gain_is_between_runs_that_slide_alike(earlytok):
    protocols = {
        "apart": [(32, 32), (128, 128), (16, 1)],
        "slid": [(32, 1), (128, 16)],
        "mixed": [(32, 1), (128, 128)],
    }
    dumps = [
        dump
        for seed, name in enumerate(protocols)
        for dump in write_grid(earlytok, {name: Model(seed)}, protocols[name])
    ]
    gains = earlytok.json("report", *dumps)["leaderboard"]["gains"]
    assert {gain["name"]: (gain["from"], gain["to"], gain["windows"]) for gain in gains} == {
        "apart": (32, 128, "nonoverlapping"),
        "slid": (32, 128, "sliding"),
    }


def write_with_all_positions(earlytok, protocols, stops_at_end=False):
    runs = {}
    for name in ("best", "twin"):
        for window, stride in protocols:
            run = score_windows(MODELS[name], SIZES, window, stride)
            if stops_at_end:
                run = take(
                    run, (run["start"] == 0) | (run["start"] + window - stride < np.take(SIZES, run["doc"]))
                )
            runs[f"{name}_w{window}_s{stride}"] = run
    return save(earlytok.folder, **runs)


@pytest.mark.parametrize(
    "protocols", [[(128, 128), (32, 4)], [(128, 16), (32, 4)], [(128, 128), (128, 16), (32, 4)]]
)
def test_ranks_and_gains_take_the_nonoverlapping_windows_that_a_sliding_run_holds(earlytok, protocols):
    board = earlytok.json("report", *write_with_all_positions(earlytok, protocols))["leaderboard"]
    short = {name: score(MODELS[name], SIZES, 32) for name in ("best", "twin")}
    assert_ranked_as_by_hand(board, short)
    for name, run in short.items():
        gain, long = by_name(board["gains"])[name], score(MODELS[name], SIZES, 128)
        assert (gain["from"], gain["to"], gain["windows"]) == (32, 128, "nonoverlapping")
        assert (gain["total"]["nats"], gain["status"]) == (
            approx((run["nll"] - long["nll"]).mean()),
            "measured",
        )


def test_sliding_runs_that_lack_the_last_windows_are_taken_as_they_are_and_said_to_slide(earlytok):
    dumps = write_with_all_positions(earlytok, [(128, 16), (32, 4)], stops_at_end=True)
    report = earlytok.json("report", *dumps)
    short, long = score(MODELS["best"], SIZES, 32, 4), score(MODELS["best"], SIZES, 128, 16)
    assert report["leaderboard"]["gains"][0]["total"]["nats"] == approx((short["nll"] - long["nll"]).mean())
    assert report["verdict"].startswith("At equal context (up to 32 tokens, in sliding windows)")
    assert "from sliding window 32/4 to 128/16" in report["verdict"]


def test_ranks_say_that_they_slide_if_any_run_does(earlytok):
    dumps = write_grid(earlytok, {"a": Model(1), "b": Model(2)}, [(32, 32)])
    dumps += write_grid(earlytok, {"c": Model(3)}, [(32, 16)])
    assert "in sliding windows" in earlytok.json("report", *dumps)["verdict"]


def test_a_second_model_is_ranked_even_if_the_first_two_runs_are_of_one(earlytok):
    two = {name: MODELS[name] for name in ("twin", "best")}
    report = earlytok.json("report", *write_grid(earlytok, two, [(128, 128), (32, 1)]))
    assert "best is the better of 2 models" in report["verdict"]


def test_samples_and_estimates_are_marked(earlytok):
    sizes, runs = lengths(40, 900, 2000), {}
    for name in ("best", "twin", "broken"):
        runs |= {f"{name}_w{window}": score(MODELS[name], sizes, window) for window in (32, 128)}
    dumps = save(earlytok.folder, **runs, best_sample=sample_windows(MODELS["best"], sizes, 32))
    report = earlytok.json("report", *dumps)
    board = report["leaderboard"]
    statuses = ["sampled", "estimated", "estimated"]
    assert [row["w32_s4_status"] for row in board["table"]] == statuses
    assert [row["long_range"]["status"] for row in board["gains"]] == statuses
    assert "By a sampled split" in report["verdict"]
    title, _, _, *rows = earlytok.run(
        "report", *dumps, "--format=text", "--table=leaderboard_table"
    ).stdout.rsplit("\n", 6)
    assert "~ is an estimate" in " ".join(title.split())
    assert [row.split()[-1][0] for row in rows[:3]] == ["*", "~", "~"]


def test_no_model_is_left_out(earlytok):
    models = {f"m{i}": Model(i, handicap=0.05 * i) for i in range(11)}
    dumps = write_grid(earlytok, models, [(32, 32), (128, 128)])
    dumps += save(earlytok.folder, stranger=score(Model(text=1), SIZES, 32))
    report = earlytok.json("report", *dumps)
    board = report["leaderboard"]
    assert [row["model"] for row in board["table"]] == [*models, "stranger"]
    assert [row["w128"] for row in board["table"][:-1]] == approx(
        [np.exp(score(model, SIZES, 128)["nll"].mean()) for model in models.values()]
    )
    assert (board["table"][-1]["rank"], board["table"][-1]["w32"], len(board["gains"])) == (None, None, 11)
    assert "stranger cannot be ranked" in report["verdict"]
    assert "behind m0" in earlytok.run("report", *dumps, "--format=svg").stdout


def test_a_model_that_scored_only_the_easy_documents_does_not_win(earlytok):
    runs = {name: score(MODELS[name], SIZES, 32) for name in ("best", "twin", "broken")}
    easy = np.argsort(np.bincount(runs["twin"]["doc"], runs["twin"]["nll"]) / SIZES)[:5]
    shared = {name: take(run, np.isin(run["doc"], easy)) for name, run in runs.items()}
    report = earlytok.json("report", *save(earlytok.folder, **runs | {"twin": shared["twin"]}))
    board = report["leaderboard"]
    assert by_name(board["table"])["twin"]["w32"] < by_name(board["table"])["best"]["w32"]
    assert_ranked_as_by_hand(board, shared)
    assert "Some runs of twin scored less of the text" in report["verdict"]


def test_a_lone_document_is_ranked_over_its_blocks_on_any_number_of_threads(earlytok):
    runs = {name: score(model, [20_000], 32) for name, model in MODELS.items()}
    dumps = save(earlytok.folder, **runs)
    one, four = (earlytok.json("report", *dumps, f"--threads={count}")["leaderboard"] for count in (1, 4))
    assert one == four
    assert [row["ranks"] for row in one["models"]] == ["1", "2 to 3", "2 to 3", "4"]


def test_a_row_has_the_window_that_was_asked_for(earlytok):
    short, *_ = dumps = write_grid(earlytok, protocols=[(1024, 1024)])
    stated = earlytok.json("report", *[f"{dump},window=1024" for dump in dumps])
    assert "w1024" in stated["leaderboard"]["table"][0]
    assert [
        row["window"] for row in earlytok.json("windows", f"{short},window=1024")["models"][0]["windows"]
    ] == [1024]
    assert "full" in earlytok.json("report", *dumps)["leaderboard"]["table"][0]


def test_two_models_have_one_only_where_it_adds_to_their_comparison(earlytok):
    two = {name: MODELS[name] for name in ("best", "twin")}
    a_short, a_long, b_short, b_long = write_grid(earlytok, two, [(32, 32), (128, 128)])
    assert "leaderboard" not in earlytok.json("report", b_short, a_long)
    for arguments, leader in [
        ([b_short, a_long, a_short], "compare"),
        ([a_short, a_long, b_short, b_long], "leaderboard"),
        ([b_short, a_long, a_short, b_long, "--pair=first"], "compare"),
    ]:
        report = earlytok.json("report", *arguments)
        assert "leaderboard" in report
        assert report["verdict"].startswith("At equal context") == (leader == "leaderboard")


def test_the_folder_leads_with_the_table_and_has_it_as_csv(earlytok):
    earlytok.run("report", *write_grid(earlytok), "-o", "out")
    first_screen = (earlytok.folder / "out" / "report.md").read_text().split("Contents")[0]
    assert first_screen.index("| other") < first_screen.index("leaderboard_windows.svg")
    with (earlytok.folder / "out" / "leaderboard_table.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert float(rows[0]["w32"]) == approx(np.exp(score(MODELS["best"], SIZES, 32)["nll"].mean()))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_table_can_be_pasted_into_a_paper(earlytok):
    *dumps, last, _ = write_grid(earlytok)
    (seed,) = save(earlytok.folder, seed=score(Model(9), SIZES, 32))
    dumps = [f"{dump},model={dump.split('_w')[0]},seed=0" for dump in [*dumps, last]] + [
        f"{seed},model=best,seed=1"
    ]
    table = earlytok.run("report", *dumps, "--format=latex", "--table=leaderboard_table").stdout
    assert (table.count("\\caption"), "\\dag" in table, "U+" in table) == (1, True, False)
    paper = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n" + table + "\\end{document}"
    (earlytok.folder / "paper.tex").write_text(paper)
    typeset = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=earlytok.folder, capture_output=True
    )
    assert (typeset.returncode, b"Overfull" in typeset.stdout) == (0, False)


def test_a_refused_gain_leaves_those_of_later_passes(earlytok):
    """A pass has room for 16 of these gains, so one of the 17 that are refused is the last of its pass."""
    documents, length, refused = 1200, 32, range(8, 25)
    random = np.random.default_rng(0)
    token = random.integers(0, 99, (documents, length))
    difficulty = 0.1 + random.gamma(2, 1, token.shape)
    dumps = []
    for model in range(26):
        for window, half in zip((16, 32), np.split(np.arange(documents), 2), strict=True):
            # Two runs that share no document have no gain.
            docs = half if model in refused else np.arange(documents)
            np.savez(
                earlytok.folder / f"m{model}_w{window}.npz",
                nll=(1 + 0.1 * model) * difficulty[docs].reshape(-1, window) + 1 / np.arange(1, window + 1),
                token=token[docs].reshape(-1, window),
                doc=np.repeat(docs, length // window),
            )
            dumps.append(f"m{model}_w{window}.npz,model=m{model}")
    gains = earlytok.json("report", *dumps)["leaderboard"]["gains"]
    assert set(by_name(gains)) == {f"m{model}" for model in range(26) if model not in refused}

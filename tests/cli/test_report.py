"""A report does the sensible thing with whatever dumps it is given."""

import gzip
import hashlib
import json
import shlex
import subprocess

import numpy as np
import pytest
import twins
from example_dumps import MAIN_JOB, MODEL_GAIN, write_examples
from simulation import Model, Text, lengths, sample_windows, save, score, take

TEXT = Text([300] * 6)
THREE = MAIN_JOB[1:]
SECTIONS = ["checkpoints", "compare", "rivals", "windows", "curve", "ppl", "reach", "tokens", "slopes"]


def sections(report):
    return [key for key in report if key in SECTIONS]


def names(section):
    return [run["name"] for run in section["runs"]]


def omitted(report):
    return {row["section"]: row["reason"] for row in report["omitted"]}


def write_models(earlytok, paths, window=64):
    """Each model is 0.01 nats worse than the one before. Returns their losses."""
    return [
        TEXT.write(earlytok.folder / path, window, 0.01 * i + TEXT.noise(i)) for i, path in enumerate(paths)
    ]


def up_to_rounding(done):
    """Dumps that share a pass cut each other's frames, so a report adds the same scores in another order."""
    return json.loads(done.stdout, parse_float=lambda text: pytest.approx(float(text), rel=1e-12))


def test_the_sections_are_the_commands_own_results(earlytok):
    write_examples(earlytok.folder)
    report = earlytok.json("report", *THREE)
    assert sections(report) == ["compare", "windows", "curve", "ppl", "reach", "tokens", "slopes"]
    assert report["compare"]["terms"]["model"]["nats"] == pytest.approx(MODEL_GAIN, abs=1e-6)
    assert report["verdict"] == earlytok.json("compare", *THREE)["verdict"]
    for command, part, dumps in [
        ("compare", "terms", THREE),
        ("windows", "models", THREE),
        ("curve", "runs", THREE[:2]),
        ("ppl", "runs", THREE),
    ]:
        assert report[command][part] == up_to_rounding(earlytok.run(command, *dumps, "--format=json"))[part]
    assert (
        report["slopes"]["heads"]
        == earlytok.json("slopes", "--heads=8", "--window=512", "--horizon=64")["heads"]
    )
    assert "attention halves" in earlytok.run("report", *THREE, "--format=svg", "--table=curve_loss").stdout


def test_options_reach_the_sections(earlytok):
    write_examples(earlytok.folder)
    report = earlytok.json("report", *THREE, "--horizon=32", "--bins=8,64")
    assert report["compare"]["horizon"] == report["tokens"]["horizon"] == report["slopes"]["horizon"] == 32
    assert [row["to"] for row in report["curve"]["runs"][1]["bins"]] == [8, 64, 512]
    assert "--horizon" in earlytok.refusal("report", "losses.npy,nll", "--horizon=soon")


def test_it_ends_with_what_makes_it_again_and_has_no_date(earlytok):
    write_examples(earlytok.folder)
    folder = earlytok.folder / "out"
    made = []
    for _ in range(2):
        earlytok.run("report", *THREE, "-o", "out")
        made.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert made[0] == made[1]
    ending = (folder / "report.md").read_text().split("## Methods")[1]
    assert "earlytok report base.h5 cand.h5 cand_sliding.h5 -o out" in ending
    assert earlytok.run("--version").stdout.split()[1] in ending
    for name in THREE:
        assert hashlib.sha256((earlytok.folder / name).read_bytes()).hexdigest() in ending


@pytest.mark.parametrize("threads", [1, 4])
def test_checksums_of_a_folder_a_pipe_and_a_repeated_file(earlytok, threads):
    for shard in range(12):
        TEXT.write(
            earlytok.folder / "run" / f"rank{shard}.npz", 64, keep=slice(150 * shard, 150 * shard + 150)
        )
    write_models(earlytok, ["a.npz"])
    content = (earlytok.folder / "a.npz").read_bytes()
    listing = subprocess.check_output(
        "sha256sum $(ls -v) | sha256sum", shell=True, cwd=earlytok.folder / "run", text=True
    )
    report = earlytok.json(
        "report", "a.npz", "run/", "-", "a.npz,name=again", f"--threads={threads}", input=content
    )
    own = hashlib.sha256(content).hexdigest()
    assert [row["sha256"] for row in report["inputs"]] == [own, listing.split()[0], own, own]


def test_the_checksum_of_a_compressed_file_with_one_long_record(earlytok):
    losses = np.random.default_rng(0).uniform(1, 5, 1_000_000).round(6)
    content = gzip.compress(json.dumps({"doc": 0, "nll": losses.tolist()}).encode(), 1)
    (earlytok.folder / "a.jsonl.gz").write_bytes(content)
    report = earlytok.json("report", "a.jsonl.gz,window=64")
    assert report["inputs"][0]["sha256"] == hashlib.sha256(content).hexdigest()


def test_one_dump(earlytok):
    write_models(earlytok, ["a.npz"])
    report = earlytok.json("report", "a.npz")
    assert sections(report) == ["windows", "curve", "ppl", "reach"]
    assert "two runs" in omitted(report)["compare"]
    assert omitted(report)["compare"] in earlytok.run("report", "a.npz", "--format=markdown").stdout


def test_a_run_with_no_context_has_only_a_perplexity(earlytok):
    write_examples(earlytok.folder)
    report = earlytok.json("report", "losses.npy,nll")
    assert sections(report) == ["ppl"]
    assert "window=" in report["findings"][0]
    report = earlytok.json("report", "losses.npy,nll", *THREE)
    assert (report["compare"]["baseline"], names(report["curve"])) == ("base", ["base", "cand"])
    assert len(names(report["ppl"])) == 4


@pytest.mark.parametrize("other_ids", [False, True])
def test_runs_on_other_text_are_shown_but_not_compared(earlytok, other_ids):
    write_models(earlytok, ["a.npz", "c.npz"])
    other = Text([300] * 6, seed=1)
    other.doc += 100 * other_ids
    other.write(earlytok.folder / "b.npz", 64)
    report = earlytok.json("report", "a.npz", "b.npz", "c.npz")
    assert "compare" not in report
    assert ("shares no token" if other_ids else "not on the same text") in omitted(report)["compare"]
    assert report["findings"][0].startswith("b does not have the tokens of a")
    assert (names(report["curve"]), names(report["rivals"])) == (["a", "b", "c"], ["c"])


@pytest.mark.parametrize("dumps", [("a.npz", "bad.npz"), ("a.npz", "b.npz", "bad.npz")])
def test_a_fault_or_a_run_out_of_step_stops_it(earlytok, dumps):
    write_models(earlytok, ["a.npz", "b.npz"])
    shifted = Text([300] * 6)
    shifted.pos += 1
    shifted.write(earlytok.folder / "bad.npz", 64)
    assert "shift=-1" in earlytok.refusal("report", *dumps, "-o", "out")
    TEXT.write(earlytok.folder / "bad.npz", 64, np.where(TEXT.pos == 200, np.nan, 0))
    assert "bad.npz" in earlytok.refusal("report", *dumps, "-o", "out")
    assert not (earlytok.folder / "out").exists()


def test_fifty_models_are_ranked_and_eight_are_drawn(earlytok):
    paths = [f"model{i}.npz" for i in range(50)]
    losses = write_models(earlytok, paths)
    report = earlytok.json("report", *paths)
    assert "checkpoints" not in report
    gains = [(losses[0] - loss).mean() for loss in losses[1:]]
    assert [run["total"] for run in report["rivals"]["runs"]] == pytest.approx(gains)
    assert (len(names(report["ppl"])), len(names(report["curve"]))) == (50, 8)
    assert any("leave out 42" in note for note in report["notes"])


def test_a_wildcard_compares_the_models_and_keeps_sliding_runs_off_the_curve(earlytok):
    for model, extra in [("a", 0), ("b", TEXT.noise(1, 0.3))]:
        TEXT.write(earlytok.folder / f"{model}.npz", 64, extra)
        TEXT.write(earlytok.folder / f"{model}_s1.npz", 64, extra, stride=1)
    report = earlytok.json("report", "a.npz", "a_s1.npz", "b.npz", "b_s1.npz")
    assert names(report["compare"]) == ["a", "b", "a_s1", "b_s1"]
    assert names(report["curve"]) == ["a", "b"]
    assert "rivals" not in report


def write_study(folder, models, sizes):
    """The dumps that earlytok run makes of these models at two windows, in its order."""
    dumps = dict.fromkeys(["a_w32", "b_w128"])
    for name, model in models.items():
        for window in (32, 128):
            dumps[f"{name}_w{window}"] = score(model, sizes, window)
            dumps[f"{name}_w{window}_sample"] = sample_windows(model, sizes, window)
    return save(folder, **dumps)


@pytest.mark.parametrize("candidate", [Model(1, long_range=0.1), Model(handicap=0.02)], ids=["far", "near"])
def test_several_models_at_several_windows_with_samples(earlytok, candidate):
    dumps = write_study(
        earlytok.folder, {"a": Model(), "b": candidate, "c": Model(2)}, lengths(40, 900, 2000)
    )
    report = earlytok.json("report", *dumps)
    runs = ["a_w32", "b_w128", "a_w128", "b_w32", "c_w32", "c_w128"]
    assert names(report["ppl"]) == names(report["curve"]) == ["a_w32", *names(report["rivals"])] == runs
    assert (report["compare"]["baseline"], report["compare"]["candidate"]) == ("a_w32", "b_w128")
    assert [model["name"] for model in report["windows"]["models"]] == ["a_w32", "b_w128", "c_w32"]
    assert sum("is a sample" in note for note in report["notes"]) == 6
    assert not report["findings"]
    assert {term["status"] for term in report["compare"]["terms"].values()} == {"measured", "sampled"}
    assert {run["status"] for run in report["rivals"]["runs"]} <= {"measured", "sampled", "untested"}
    assert report["tokens"]["long_range"]["status"] == "sampled"
    assert report["tokens"]["long_range"]["nats"] == report["compare"]["terms"]["long_range"]["nats"]


def test_a_sample_is_never_a_run_of_its_own(earlytok):
    sizes = lengths(40)
    sample, a, b, stray = save(
        earlytok.folder,
        sample=sample_windows(Model(1), sizes, 32),
        a=score(Model(), sizes, 32),
        b=score(Model(1), sizes, 128),
        stray=sample_windows(Model(2), sizes, 32),
    )
    report = earlytok.json("report", sample, a, stray, b)
    assert names(report["compare"]) == ["a", "b", "sample"]
    assert names(report["ppl"]) == names(report["curve"]) == ["a", "b"]
    assert "rivals" not in report
    assert report["findings"][0].startswith("stray is a sample")
    assert "only a sample" in earlytok.refusal("report", sample)


def test_a_run_whose_mask_leaves_gaps_is_no_sample(earlytok):
    whole = score(Model(), lengths(40), 32)
    dumps = save(earlytok.folder, masked=take(whole, (whole["pos"] - 1) // 32 % 2 == 0))
    assert names(earlytok.json("report", *dumps)["ppl"]) == ["masked"]


def test_runs_keep_the_names_that_tell_them_apart(earlytok):
    write_models(earlytok, ["x/a.npz", "x/b.npz", "y/a.npz"])
    report = earlytok.json("report", "x/a.npz", "x/b.npz", "y/a.npz")
    assert names(report["compare"]) == ["x/a", "x/b"]


def test_seeds_are_averaged_and_not_listed_as_rivals(earlytok):
    runs = [(model, seed) for model in "abc" for seed in range(2)]
    losses = write_models(earlytok, [f"{model}{seed}.npz" for model, seed in runs])
    report = earlytok.json(
        "report", *[f"{model}{seed}.npz,model={model},seed={seed}" for model, seed in runs]
    )
    a, b, c = np.reshape(losses, (3, -1)).mean(axis=1)
    assert report["compare"]["terms"]["total"]["nats"] == pytest.approx(a - b)
    assert [(run["name"], run["seeds"], run["total"]) for run in report["rivals"]["runs"]] == [
        ("b0", 2, pytest.approx(a - b)),
        ("c0", 2, pytest.approx(a - c)),
    ]
    assert names(report["curve"]) == ["a0", "b0", "c0"]


@pytest.mark.parametrize(
    "dumps",
    [
        ["step1000.npz", "step10000.npz", "step500.npz"],
        ["w64_iter_1k_v2.npz", "w64_iter_10k_v2.npz", "w64_iter_500_v2.npz"],
        ["checkpoint-1000/loss.npz", "checkpoint-10000/loss.npz", "checkpoint-500/loss.npz"],
        ["1000.npz", "10000.npz", "0500.npz"],
        ["a.npz,step=1000", "b.npz,step=1e4", "step7.npz,step=500"],
    ],
)
def test_checkpoints_have_early_and_late_loss_by_step(earlytok, dumps):
    losses = write_models(earlytok, [dump.split(",")[0] for dump in dumps])
    report = earlytok.json("report", *dumps)
    assert sections(report)[:3] == ["checkpoints", "compare", "windows"]
    rows = report["checkpoints"]["runs"]
    assert [row["step"] for row in rows] == [500, 1000, 10000]
    assert names(report["compare"]) == [rows[0]["name"], rows[2]["name"]]
    early, late = TEXT.contexts(64) <= 8, TEXT.contexts(64) > 32
    for row, loss in zip(rows, [losses[2], losses[0], losses[1]], strict=True):
        mean, _, high = twins.gain_interval(loss[early], TEXT.doc[early])
        assert [row["early"]["nll"], row["early"]["high"]] == pytest.approx([mean, high])
        assert [row["late"]["nll"], row["gap"]["nats"]] == pytest.approx(
            [loss[late].mean(), mean - loss[late].mean()]
        )
    assert "Training step" in earlytok.run("report", *dumps, "--format=svg").stdout


def test_a_long_series_is_sampled_evenly_for_the_curve(earlytok):
    paths = sorted(f"step{step}.npz" for step in range(22))
    write_models(earlytok, paths)
    report = earlytok.json("report", *paths)
    assert [run["step"] for run in report["checkpoints"]["runs"]] == list(range(22))
    assert names(report["curve"]) == [f"step{step}" for step in range(0, 22, 3)]
    assert "rivals" not in report


def test_the_roster_follows_the_whole_text_and_not_only_its_start(earlytok):
    """No document at the start is long enough to show the window, or that one run slides."""
    text = Text([50] * 8000 + [300] * 6)
    for name, extra, stride in [("step1", 0, 64), ("step2", text.noise(1), 64), ("slid", 0, 1)]:
        text.write(earlytok.folder / f"{name}.npz", 64, extra, stride=stride)
    report = earlytok.json("report", "step1.npz", "step2.npz", "slid.npz")
    assert names(report["curve"]) == ["step1", "step2"]
    assert "rivals" not in report
    assert "33 to 64" in report["checkpoints"]["notes"][0]


def test_more_rivals_than_one_pass_takes(earlytok):
    paths = [f"model{i}.npz" for i in range(100)]
    losses = write_models(earlytok, paths)
    rivals = earlytok.json("report", *paths)["rivals"]["runs"]
    assert [run["total"] for run in rivals] == pytest.approx(
        [(losses[0] - loss).mean() for loss in losses[1:]]
    )


def test_a_rival_with_many_runs_keeps_the_one_that_measures_its_split(earlytok):
    sizes, model = lengths(10, 300, 600), Model(2, long_range=0.1)
    wide = {f"c_w{window}": score(model, sizes, window) for window in (40, 48, 56, 64, 80, 96, 128)}
    pair = {"a": score(Model(), sizes, 32, 1), "b": score(Model(1), sizes, 32)}
    dumps = save(earlytok.folder, **pair, **wide, c_sliding=score(model, sizes, 32, 1))
    rival = earlytok.json("report", *dumps)["rivals"]["runs"][-1]
    terms = earlytok.json("compare", "a.h5", "c_w128.h5", *dumps[2:-2], "c_sliding.h5")["terms"]
    assert (rival["name"], rival["status"]) == ("c_w128", "measured")
    assert rival["long_range"] == pytest.approx(terms["long_range"]["nats"])


def test_two_training_runs_are_two_series(earlytok):
    paths = [f"{run}/step{step}.npz" for step in (1, 2) for run in ("fast", "slow")]
    write_models(earlytok, paths)
    rows = earlytok.json("report", *paths)["checkpoints"]["runs"]
    assert [(row["series"], row["step"]) for row in rows] == [
        (f"{run}/step*", step) for run in ("fast", "slow") for step in (1, 2)
    ]


@pytest.mark.parametrize(
    "paths", [["seed1", "seed2", "seed3"], ["q4", "q5", "q8"], ["a_step9", "b_step9", "c_step9"]]
)
def test_other_numbers_are_not_a_series(earlytok, paths):
    write_models(earlytok, [f"{path}.npz" for path in paths])
    assert sections(earlytok.json("report", *[f"{path}.npz" for path in paths]))[:2] == ["compare", "rivals"]


@pytest.mark.parametrize("name", ["report.md", "report.html", "report.json", "ppl_runs.csv"])
def test_a_users_own_file_is_never_replaced(earlytok, name):
    TEXT.write(earlytok.folder / "a.npz", 64)
    mine = earlytok.folder / "out" / name
    mine.parent.mkdir()
    mine.write_text("mine")
    assert f"out/{name}: " in earlytok.refusal("report", "a.npz", "-o", "out")
    assert [(path, path.read_text()) for path in mine.parent.iterdir()] == [(mine, "mine")]

    mine.rename(earlytok.folder / "moved")
    earlytok.run("report", "a.npz", "-o", "out")
    mine.write_text("edited")
    assert f"out/{name}: " in earlytok.refusal("report", "a.npz", "-o", "out")
    assert mine.read_text() == "edited"


def assert_written_twice_beside_notes(folder):
    assert (folder / "notes.txt").read_text() == "mine"
    assert "second" in (folder / "report.md").read_text()
    assert [path.name for path in folder.glob(".*")] == [".earlytok-files"]


@pytest.mark.parametrize("output", [".", "link", "link/"])
def test_the_folder_may_be_the_current_one_or_a_link(earlytok, output):
    TEXT.write(earlytok.folder / "a.npz", 64)
    (earlytok.folder / "real").mkdir()
    (earlytok.folder / "link").symlink_to("real")
    (earlytok.folder / output / "notes.txt").write_text("mine")
    for name in ("first", "second"):
        earlytok.run("report", f"a.npz,name={name}", "-o", output)
    assert_written_twice_beside_notes(earlytok.folder / output)
    assert (earlytok.folder / "link").is_symlink()


def test_the_folder_may_be_a_mount_point(earlytok):
    TEXT.write(earlytok.folder / "a.npz", 64)
    for name in ("real", "out"):
        (earlytok.folder / name).mkdir()
    (earlytok.folder / "real" / "notes.txt").write_text("mine")
    # The mount ends with its namespace.
    mounted = "unshare --map-root-user --mount sh -ec 'mount --bind real out; \"$@\"' sh"
    if subprocess.run(f"{mounted} true", shell=True, cwd=earlytok.folder, capture_output=True).returncode:
        pytest.skip("this system allows no private mounts")
    for name in ("first", "second"):
        report = [earlytok.binary, "report", f"a.npz,name={name}", "-o", "out"]
        subprocess.run([*shlex.split(mounted), *report], cwd=earlytok.folder, check=True)
    assert_written_twice_beside_notes(earlytok.folder / "real")


def test_the_first_two_runs_can_be_the_pair_in_a_series(earlytok):
    dumps = [f"checkpoint-{step}.npz" for step in (900, 100, 500)]
    for seed, name in enumerate(dumps):
        TEXT.write(earlytok.folder / name, 64, TEXT.noise(seed) + seed)
    usual, first = (earlytok.json("report", *dumps, "--pair", each) for each in ("auto", "first"))
    pairs = [(each["compare"]["baseline"], each["compare"]["candidate"]) for each in (usual, first)]
    assert pairs == [("checkpoint-100", "checkpoint-900"), ("checkpoint-900", "checkpoint-100")]
    assert first["checkpoints"] == usual["checkpoints"]
    assert earlytok.json("report", *dumps, "--pair=First")["compare"] == first["compare"]
    assert "give auto or first" in earlytok.refusal("report", *dumps, "--pair=last")

"""The gate's figures, its rule for deciding, and each way in which it fails closed."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import twins
from example_dumps import MAIN_JOB, MODEL_GAIN, write_examples
from simulation import Model, Text, lengths, sample_windows, save, score, score_windows

WINDOW = 128
TEXT = Text(np.arange(20) * 17 + 200)
CONTEXT = TEXT.contexts(WINDOW)
STATUSES = {"pass": 0, "fail": 1, "lacks evidence": 3}


def write_pair(earlytok, extra, text=TEXT, window=WINDOW, **how):
    text.write(earlytok.folder / "a.npz", window)
    text.write(earlytok.folder / "b.npz", window, extra, **how)


def gate(earlytok, status, *options, dumps=("a.npz", "b.npz")):
    result = json.loads(
        earlytok.run("gate", *dumps, *options, "--format=json", status=STATUSES[status]).stdout
    )
    assert result["status"] == status
    result["checks"] = {check["check"]: check for check in result["checks"]}
    return result


def interval(rise, groups, confidence):
    return pytest.approx(np.expm1(twins.mean_interval(rise, groups, confidence)), abs=1e-9)


def test_the_overall_change_and_each_bin_match_numpy(earlytok):
    rise = 0.01 + TEXT.noise(1)
    write_pair(earlytok, rise)
    result = gate(earlytok, "pass", "--max-increase=2%", "--max-bin-increase=20%")
    check = result["checks"]["max-increase"]
    assert [check["value"], check["low"], check["high"]] == interval(rise, TEXT.doc, 0.95)
    assert [row["to"] for row in result["bins"]] == [2**i for i in range(8)]
    for row in result["bins"]:
        inside = (row["from"] <= CONTEXT) & (row["to"] >= CONTEXT)
        assert row["tokens"] == inside.sum()
        assert [row["change"], row["low"], row["high"]] == interval(
            rise[inside],
            TEXT.doc[inside],
            1 - 0.05 / (8 + 12),  # doublings, and quarters from 17 on
        )


@pytest.mark.parametrize(("option", "sign"), [("max-increase", 1), ("max-decrease", -1)])
def test_only_a_whole_interval_decides(earlytok, option, sign):
    write_pair(earlytok, sign * 0.05 + TEXT.noise(1))
    check = gate(earlytok, "pass", f"--{option}=50%")["checks"][option]
    near, far = sorted([abs(check["low"]), abs(check["high"])])
    limits = [
        (far + 1e-6, "pass"),
        (far - 1e-6, "lacks evidence"),
        (near + 1e-6, "lacks evidence"),
        (near - 1e-6, "fail"),
    ]
    for limit, status in limits:
        assert gate(earlytok, status, f"--{option}={100 * limit}%")["checks"][option]["status"] == status


def test_a_run_passes_against_itself_with_no_margin(earlytok):
    write_pair(earlytok, 0)
    assert (
        gate(earlytok, "pass", "--max-increase=0", "--max-bin-increase=0%", "--max-decrease=0")["documents"]
        == []
    )


def test_failure_outranks_a_lack_of_evidence(earlytok):
    write_pair(earlytok, 0.1, keep=TEXT.doc > 3)
    checks = gate(earlytok, "fail", "--max-increase=2%")["checks"]
    assert [check["status"] for check in checks.values()] == ["fail", "lacks evidence"]


def test_a_fault_in_one_bin_is_named_in_every_format(earlytok):
    write_pair(earlytok, 0.3 * ((CONTEXT > 4) & (CONTEXT <= 8)) + TEXT.noise(1, 0.01))
    options = ("--max-increase=2%", "--max-bin-increase=5%")
    result = gate(earlytok, "fail", *options)
    assert result["checks"]["max-increase"]["status"] == "pass"
    assert [(row["from"], row["to"]) for row in result["bins"] if row["status"] != "pass"] == [(5, 8)]
    assert (
        "at context 5-8"
        in earlytok.run("gate", "a.npz", "b.npz", *options, "--format=markdown", status=1).stdout
    )
    suite = ElementTree.fromstring(
        earlytok.run("gate", "a.npz", "b.npz", *options, "--format=junit", status=1).stdout
    )
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert "at context 5-8" in suite.find(".//testcase[@name='max-bin-increase']/failure").get("message")


@pytest.mark.parametrize(("option", "sign"), [("--max-increase=1%", 1), ("--max-decrease=1%", -1)])
def test_the_worst_documents_are_listed_for_any_order_and_thread_count(earlytok, option, sign):
    text = Text([*[3] * 5, *[40] * 3000, 70_000, 9000])
    by_document = np.random.default_rng(2).uniform(0.1, 0.5, text.doc.max() + 1)
    by_document[[0, 1, -2]] = 0.9, 6.4, 0.7
    lengths = np.bincount(text.doc)
    worst = np.argsort(-by_document * lengths / np.maximum(lengths, 32))[:10]
    assert list(worst[:2]) == [3005, 1]
    text.write(earlytok.folder / "a.npz", 64, 7)
    for threads, keep in [(1, slice(None)), (3, slice(None)), (2, slice(None, None, -1))]:
        text.write(earlytok.folder / "b.npz", 64, 7 + sign * by_document[text.doc], keep=keep)
        rows = gate(earlytok, "fail", option, f"--threads={threads}")["documents"]
        assert [(int(row["doc"]), row["tokens"]) for row in rows] == [(doc, lengths[doc]) for doc in worst]
        assert [row["change"] for row in rows] == pytest.approx(np.expm1(sign * by_document[worst]))


def test_one_long_prompt_does_not_stall_the_gate(earlytok):
    text = Text([*[120] * 30, 3000])
    write_pair(earlytok, text.noise(1, 0.01), text, window=4096)
    last = gate(earlytok, "pass", "--max-bin-increase=2%")["bins"][-1]
    assert (last["from"], last["to"], last["tokens"]) == (65, 4096, (text.pos > 64).sum())
    write_pair(earlytok, 1.0 * (text.pos > 1000), text, window=4096)
    gate(earlytok, "lacks evidence", "--max-bin-increase=2%")


def test_the_first_bins_of_one_long_stream_are_merged(earlytok):
    text = Text([4096])
    write_pair(earlytok, text.noise(1, 0.01), text, window=4096)
    bins = gate(earlytok, "pass", "--max-bin-increase=2%")["bins"]
    assert [(row["from"], row["to"]) for row in bins] == [(1, 2048), (2049, 4096)]


@pytest.mark.parametrize(("missing", "status"), [(72, "pass"), (73, "lacks evidence")])
@pytest.mark.parametrize("how", ["absent", "skipped"])
def test_the_candidate_may_lack_one_token_in_a_hundred(earlytok, missing, status, how):
    assert len(TEXT.pos) == 7230
    is_missing = np.isin(np.arange(7230), 50 + 97 * np.arange(missing))
    if how == "absent":
        write_pair(earlytok, 0, keep=~is_missing)
    else:
        write_pair(earlytok, np.where(is_missing, np.inf, 0))
    result = gate(earlytok, status, "--max-increase=2%", "--invalid=skip")
    assert result["checks"]["coverage"]["value"] == pytest.approx(missing / 7230)


def test_a_bin_that_only_the_baseline_reaches_never_passes(earlytok):
    text = Text([*[128] * 40, 140])
    write_pair(earlytok, 0, text, window=256, keep=text.pos <= 128)
    checks = gate(earlytok, "lacks evidence", "--max-bin-increase=2%")["checks"]
    assert checks["coverage"]["status"] == "pass"
    assert "129-256 (empty)" in checks["max-bin-increase"]["detail"]


def test_a_bin_that_was_asked_for_must_have_tokens(earlytok):
    write_pair(earlytok, 0)
    gate(earlytok, "pass", "--max-bin-increase=2%", "--bins=16,128")
    result = gate(earlytok, "lacks evidence", "--max-bin-increase=2%", "--bins=16,128,1024")
    assert [row["status"] for row in result["bins"]] == ["pass", "pass", "lacks evidence"]


@pytest.mark.parametrize("option", ["--max-increase=2%", "--max-bin-increase=2%", "--max-decrease=2%"])
def test_one_token_is_no_evidence(earlytok, option):
    write_pair(earlytok, 0, Text([1]))
    gate(earlytok, "lacks evidence", option)


@pytest.mark.parametrize("stride", [1, 64])
@pytest.mark.parametrize("option", ["--max-increase=2%", "--max-bin-increase=2%", "--max-decrease=2%"])
def test_a_change_of_stride_is_refused(earlytok, option, stride):
    write_pair(earlytok, 0, stride=stride)
    unlike = (TEXT.contexts(WINDOW, stride) != CONTEXT).sum()
    assert f"{unlike} of its tokens have another context" in earlytok.refusal(
        "gate", "a.npz", "b.npz", option
    )


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--threads=1", "no check"),
        ("--max-increase=nan", "--max-increase"),
        ("--max-increase=inf", "--max-increase"),
        ("--max-increase=", "--max-increase"),
        ("--max-bin-increase=-1%", "--max-bin-increase"),
        ("--max-decrease=2", "2% or 200%"),
        ("--max-increase=0.5", "0.5% or 50%"),
        ("--max-early-share=50", "50% or 5000%"),
        ("--min-long-range=-0.1", "nats"),
        ("--min-long-range=1%", "nats"),
    ],
)
def test_a_limit_that_could_let_anything_pass_is_refused(earlytok, option, words):
    write_pair(earlytok, 0)
    assert words in earlytok.refusal("gate", "a.npz", "b.npz", option)


def test_runs_on_other_text_are_refused(earlytok):
    TEXT.write(earlytok.folder / "a.npz", WINDOW)
    Text(np.bincount(TEXT.doc), seed=1).write(earlytok.folder / "b.npz", WINDOW)
    assert "not on the same text" in earlytok.refusal("gate", "a.npz", "b.npz", "--max-increase=900%")


def test_the_split_checks_use_no_estimated_term(earlytok):
    write_examples(earlytok.folder)
    three = MAIN_JOB[1:]
    early = (1 - 2 / 16) * (np.mean(2 / np.minimum(np.arange(1, 65), 32)) - 2 / 32)
    share = early / (early + MODEL_GAIN)
    checks = gate(earlytok, "pass", "--max-early-share=30%", dumps=three)["checks"]
    assert checks["max-early-share"]["value"] == pytest.approx(share, abs=1e-6)
    gate(earlytok, "fail", "--max-early-share=20%", dumps=three)
    checks = gate(earlytok, "fail", "--min-long-range=0.01", dumps=three)["checks"]
    assert checks["min-long-range"]["value"] == pytest.approx(0, abs=1e-6)
    for option in ["--max-early-share=200%", "--min-long-range=0"]:
        assert (
            "A sample of the candidate"
            in gate(earlytok, "lacks evidence", option, dumps=three[:2])["verdict"]
        )
    gate(earlytok, "lacks evidence", "--min-long-range=0", dumps=("base.h5", "quantised.h5"))


def test_a_real_long_range_gain_passes(earlytok):
    TEXT.write(earlytok.folder / "a.npz", 64)
    TEXT.write(earlytok.folder / "b.npz", 1024, -0.1 * (TEXT.pos > 64))
    TEXT.write(earlytok.folder / "c.npz", 64, stride=1)
    check = gate(earlytok, "pass", "--min-long-range=0.05", dumps=("a.npz", "b.npz", "c.npz"))["checks"][
        "min-long-range"
    ]
    assert check["value"] == pytest.approx(0.1 * (TEXT.pos > 64).mean())


def test_a_worse_candidate_has_no_early_share(earlytok):
    write_pair(earlytok, 0.5)
    assert (
        "no gain"
        in gate(earlytok, "lacks evidence", "--max-early-share=50%")["checks"]["max-early-share"]["detail"]
    )


def roles(result):
    return [(row["name"], row["role"], row["of"], row["status"]) for row in result["dumps"]]


@pytest.mark.parametrize(
    ("rises", "status"),
    [((0, 0.001), "pass"), ((0, 0.1, 0.02), "fail"), ((*[0] * 9, 0.02), "lacks evidence")],
)
def test_every_candidate_is_judged_as_if_it_were_alone(earlytok, rises, status):
    TEXT.write(earlytok.folder / "a.npz", WINDOW)
    names = [f"q{i}" for i in range(len(rises))]
    noise = TEXT.noise(1) - TEXT.noise(1).mean()
    for name, rise in zip(names, rises, strict=True):
        TEXT.write(earlytok.folder / f"{name}.npz", WINDOW, rise + noise)
    dumps = ["a.npz", *(f"{name}.npz" for name in names)]
    options = ("--max-increase=2%", "--max-bin-increase=30%")
    result = earlytok.json("gate", *dumps, *options, status=STATUSES[status])
    statuses = [{0.1: "fail", 0.02: "lacks evidence"}.get(rise, "pass") for rise in rises]
    assert result["status"] == status
    assert roles(result)[1:] == [
        (name, "candidate", None, own) for name, own in zip(names, statuses, strict=True)
    ]
    alone = earlytok.json("gate", "a.npz", dumps[-1], *options, status=STATUSES[statuses[-1]])
    assert result["checks"][-3:] == [{"candidate": names[-1], **check} for check in alone["checks"]]
    assert (alone["baseline"], alone["candidate"], alone["tokens"]) == ("a", names[-1], len(TEXT.pos))
    at_fault = {name for name, own in zip(names, statuses, strict=True) if own != "pass"}
    assert {row["candidate"] for row in result["bins"]} == at_fault
    assert all(name in result["verdict"] for name in at_fault)

    junit = earlytok.run("gate", *dumps, *options, "--format=junit", status=STATUSES[status]).stdout
    cases = ElementTree.fromstring(junit).findall(".//testcase")
    assert len(cases) == 3 * len(rises)
    assert {case.get("name") for case in cases if case.find("system-out") is None} == {
        f"{name}: max-increase" for name in at_fault
    }


def test_a_dump_that_no_check_can_use_is_refused(earlytok):
    write_pair(earlytok, 0)
    TEXT.write(earlytok.folder / "c.npz", WINDOW, stride=8)
    message = earlytok.refusal("gate", "a.npz", "b.npz", "c.npz", "--max-increase=2%")
    assert "c.npz" in message
    assert "an extra run serves only" in message


SIZES = lengths(30)
BASE, USER, IDLER = Model(1), Model(2, long_range=0.2), Model(3)


def test_extra_runs_and_samples_go_to_their_own_candidates(earlytok):
    dumps = save(
        earlytok.folder,
        base=score(BASE, SIZES, 32),
        user=score(USER, SIZES, 256),
        idler_sliding=score_windows(IDLER, SIZES, 32, 4),
        user_sample=sample_windows(USER, SIZES, 32),
        idler=score(IDLER, SIZES, 256),
        user_longer=score(USER, SIZES, 512),
        base_sliding=score(BASE, SIZES, 32, 1),
    )
    result = earlytok.json("gate", *dumps, "--min-long-range=0.1", status=1)
    assert roles(result) == [
        ("base", "baseline", None, None),
        ("user", "candidate", None, "pass"),
        ("idler_sliding", "extra run", "idler", None),
        ("user_sample", "sample", "user", None),
        ("idler", "candidate", None, "fail"),
        ("user_longer", "candidate", None, "pass"),
        ("base_sliding", "extra run", "base", None),
    ]
    alone = gate(earlytok, "pass", "--min-long-range=0.1", dumps=("base.h5", "user.h5", "user_sample.h5"))
    assert alone["terms"]["long_range"]["status"] == "sampled"
    assert alone["checks"]["min-long-range"]["value"] == pytest.approx(result["checks"][0]["value"])


def test_a_close_copy_is_a_candidate_and_does_not_pass_on_the_run_of_another(earlytok):
    def near(columns, seed):
        return columns | {
            "nll": columns["nll"] + np.random.default_rng(seed).normal(0, 0.02, columns["nll"].shape)
        }

    long, sliding = score(USER, SIZES, 256), score(USER, SIZES, 32, 1)
    *main, extra, doubtful = save(
        earlytok.folder,
        base=score(BASE, SIZES, 32),
        user=long,
        copy=near(long, 1),
        sliding=sliding,
        doubtful=near(sliding, 2),
    )
    result = earlytok.json("gate", *main, extra, "--min-long-range=0.1", status=3)
    assert [row["status"] for row in result["dumps"]] == [None, "pass", "lacks evidence", None]
    assert "doubtful.h5" in earlytok.refusal("gate", *main, doubtful, "--min-long-range=0.1")


@pytest.mark.parametrize("dumps", [("a.npz", "b.npz"), ("b.npz", "a.npz")])
def test_many_unpaired_tokens_on_either_side_are_in_the_verdict(earlytok, dumps):
    write_pair(earlytok, 0, keep=TEXT.doc > 0)
    result = gate(earlytok, "lacks evidence", "--max-increase=2%", dumps=dumps)
    assert result["checks"]["coverage"]["value"] == pytest.approx(200 / 7230)
    assert "leaves out 2.8% of the tokens of a" in result["verdict"]


MANY = Text(lengths(300))
PLACE = MANY.contexts(512)
PATTERNS = {
    "context 509-512": PLACE > 508,
    "context 1,": PLACE == 1,
    "context 300": (PLACE == 300) & (MANY.doc % 10 == 0),
    "2 contexts within 100-200": (PLACE == 100) | (PLACE == 200),
    "harder than the rest": MANY.difficulty > 19,
}


@pytest.mark.parametrize("dumps", [("a.npz", "b.npz"), ("b.npz", "a.npz")])
@pytest.mark.parametrize("words", PATTERNS)
def test_scores_missing_in_a_pattern_never_pass(earlytok, words, dumps):
    write_pair(earlytok, np.where(PATTERNS[words], np.inf, 0), MANY, window=512)
    result = gate(earlytok, "lacks evidence", "--max-increase=2%", "--invalid=skip", dumps=dumps)
    assert result["checks"]["coverage"]["value"] < 0.005
    assert words in result["checks"]["coverage"]["detail"]
    assert "that b lacks follow a pattern" in result["verdict"]


def test_a_pattern_stops_a_check_of_the_split_too(earlytok):
    TEXT.write(earlytok.folder / "a.npz", 64)
    TEXT.write(earlytok.folder / "b.npz", 1024, -0.1 * (TEXT.pos > 64), keep=TEXT.pos != 150)
    TEXT.write(earlytok.folder / "c.npz", 64, stride=1)
    checks = gate(earlytok, "lacks evidence", "--min-long-range=0.01", dumps=("a.npz", "b.npz", "c.npz"))[
        "checks"
    ]
    assert [check["status"] for check in checks.values()] == ["pass", "lacks evidence"]


@pytest.mark.parametrize("stride", [512, 1])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_scores_or_documents_lost_at_random_are_no_pattern(earlytok, seed, stride):
    random = np.random.default_rng(seed)
    keep = (random.random(len(PLACE)) > 0.003) & (MANY.doc != random.integers(300))
    MANY.write(earlytok.folder / "a.npz", 512, stride=stride)
    MANY.write(earlytok.folder / "b.npz", 512, stride=stride, keep=keep)
    assert gate(earlytok, "pass", "--max-increase=2%")["checks"]["coverage"]["value"] > 0.003


@pytest.mark.parametrize(("documents", "status"), [(20, "fail"), (3, "lacks evidence")])
def test_damage_to_the_last_sixteenth_of_a_window_is_not_diluted(earlytok, documents, status):
    text = Text([512] * documents)
    write_pair(earlytok, np.log(1.44) * (text.pos > 480) + text.noise(1), text, window=512)
    result = gate(earlytok, status, "--max-bin-increase=15%")
    assert result["bins"][-1]["change"] < 0.06
    (quarter,) = result["quarters"]
    assert (quarter["from"], quarter["to"]) == (449, 512)
    assert quarter["change"] == pytest.approx(0.2, abs=0.01)


SIX = Text([2048] * 6)


def test_rounding_noise_on_six_documents_is_rarely_stalled_by_thin_bins(earlytok):
    """SmolLM2 in bfloat16 is 0.14 nats RMS from float32. A few runs look harmed by chance."""
    statuses = []
    for seed in range(20):
        write_pair(earlytok, SIX.noise(seed, 0.14), SIX, window=2048)
        command = [earlytok.binary, "gate", "a.npz", "b.npz", "--max-bin-increase=5%", "--format=json"]
        result = json.loads(subprocess.run(command, cwd=earlytok.folder, capture_output=True).stdout)
        assert sum(row["tokens"] for row in result["bins"]) == len(SIX.pos)
        statuses.append(result["status"])
    assert statuses.count("pass") >= 18
    assert "fail" not in statuses


@pytest.mark.parametrize("limit", ["5%", "2%"])
def test_a_real_bfloat16_run_on_six_documents_passes(earlytok, limit):
    """SmolLM2-135M-Instruct on six pages of Python's tutorial. All open with the same four tokens, where
    rounding alone costs 4 to 5%."""
    dumps = [Path(__file__).parent / "recorded" / f"six_{precision}.npz" for precision in ("f32", "bf16")]
    first = gate(earlytok, "pass", f"--max-bin-increase={limit}", dumps=dumps)["bins"][0]
    assert first["to"] > 4 and first["low"] < 0 < first["high"]


def test_a_thin_bin_that_shows_harm_is_not_merged(earlytok):
    harm = np.array([0.5, 0.7, 1, 1, 1.5, 2])[SIX.doc] * (SIX.pos == 1)
    write_pair(earlytok, harm + SIX.noise(1, 0.14), SIX, window=2048)
    first = gate(earlytok, "lacks evidence", "--max-bin-increase=5%")["bins"][0]
    assert (first["to"], first["status"]) == (1, "lacks evidence")

"""The gate's figures, its rule for deciding, and each way in which it fails closed."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
import twins
from example_dumps import MAIN_JOB, MODEL_GAIN, write_examples
from simulation import Text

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
            rise[inside], TEXT.doc[inside], 1 - 0.05 / 8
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
    assert [(row["from"], row["to"]) for row in bins] == [(1, 1024), (1025, 2048), (2049, 4096)]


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


def test_the_split_checks_use_only_measured_terms(earlytok):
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
        assert "stride 8" in gate(earlytok, "lacks evidence", option, dumps=three[:2])["verdict"]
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

"""The gate's checks of KL divergence and top-token agreement."""

import json
import re
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
import twins
from pytest import approx
from simulation import Text

WINDOW = 128
TEXT = Text(np.arange(40) * 17 + 600)
CONTEXT = TEXT.contexts(WINDOW)
RANDOM = np.random.default_rng(3)
KL, AGREE = RANDOM.exponential(0.01, len(CONTEXT)), RANDOM.random(len(CONTEXT)) < 0.97
STATUSES = {"pass": 0, "fail": 1, "lacks evidence": 3}


def write(earlytok, name="b.npz", text=TEXT, keep=slice(None), **measures):
    """Writes the baseline a.npz, and a candidate with the same losses."""
    text.write(earlytok.folder / "a.npz", WINDOW)
    columns = dict(np.load(earlytok.folder / "a.npz")) | measures
    np.savez(earlytok.folder / name, **{name: column[keep] for name, column in columns.items()})


def gate(earlytok, status, *options, dumps=("a.npz", "b.npz")):
    result = json.loads(
        earlytok.run("gate", *dumps, *options, "--format=json", status=STATUSES[status]).stdout
    )
    return result | {"checks": {check["check"]: check for check in result["checks"]}}


def statuses(result):
    return {name: check["status"] for name, check in result["checks"].items() if name != "coverage"}


def interval(values, inside, confidence):
    name = "agree" if values is AGREE else "kl"
    return approx(twins.measure_interval(name, values[inside], TEXT.doc[inside], confidence), abs=1e-9)


@pytest.mark.parametrize(
    ("check", "limit", "table", "values", "first"),
    [("max-kl", "0.05", "kl_bins", KL, 0), ("min-agreement", "50%", "agreement_bins", AGREE, 1)],
)
def test_the_whole_and_each_bin_match_numpy(earlytok, check, limit, table, values, first):
    write(earlytok, kl=KL, agree=AGREE)
    result = gate(earlytok, "pass", f"--{check}", limit)
    whole = result["checks"][check]
    assert [whole["value"], whole["low"], whole["high"]] == interval(values, CONTEXT > 0, 0.95)
    assert [row["to"] for row in result[table]] == [2**i for i in range(first, 8)]
    each = 1 - 0.05 / (8 - first + 12)  # doublings, and quarters from 17 on
    for row in result[table]:
        inside = (row["from"] <= CONTEXT) & (row["to"] >= CONTEXT)
        assert [row["mean"], row["low"], row["high"]] == interval(values, inside, each)
    assert "bins" not in result


@pytest.mark.parametrize(
    ("check", "other"), [("max-kl", "--max-bin-kl=9"), ("min-agreement", "--min-bin-agreement=0")]
)
def test_only_a_whole_interval_decides(earlytok, check, other):
    write(earlytok, kl=KL, agree=AGREE)
    found = gate(earlytok, "pass", "--max-kl=1", "--min-agreement=0.5")["checks"][check]
    limits = [found["low"] - 1e-6, found["low"] + 1e-6, found["high"] - 1e-6, found["high"] + 1e-6]
    outcomes = ["fail", "lacks evidence", "lacks evidence", "pass"]
    for limit, status in zip(limits if check == "max-kl" else limits[::-1], outcomes, strict=True):
        gate(earlytok, status, f"--{check}={limit}", other)


def test_harm_at_long_context_fails_by_bin_though_the_whole_and_perplexity_pass(earlytok):
    is_late = CONTEXT > 120
    write(earlytok, kl=KL + 0.1 * is_late, agree=AGREE & ~(is_late & (TEXT.token % 2 == 0)))
    result = gate(earlytok, "fail", "--max-kl=0.03", "--min-agreement=90%", "--max-increase=1%")
    assert statuses(result) == {
        "max-increase": "pass",
        "max-kl": "pass",
        "max-bin-kl": "fail",
        "min-agreement": "pass",
        "min-bin-agreement": "fail",
    }
    assert "over the limit at context 113-128" in result["checks"]["max-bin-kl"]["detail"]
    assert "under the limit at context 113-128" in result["checks"]["min-bin-agreement"]["detail"]
    gate(
        earlytok,
        "pass",
        "--max-kl=0.03",
        "--max-bin-kl=0.1",
        "--min-agreement=90%",
        "--min-bin-agreement=60%",
    )
    assert statuses(gate(earlytok, "fail", "--max-bin-kl=0.03")) == {"max-bin-kl": "fail"}


def test_a_bin_with_no_agreement_at_all_is_not_diluted(earlytok):
    text = Text([512] * 40)
    write(earlytok, text=text, agree=text.contexts(WINDOW) <= 112)
    worst = gate(earlytok, "fail", "--min-bin-agreement=30%")["checks"]["min-bin-agreement"]
    assert worst["value"] == 0


def test_the_one_prediction_after_a_start_token_cannot_fail_agreement(earlytok):
    write(earlytok, agree=AGREE & (CONTEXT > 1))
    gate(earlytok, "pass", "--min-agreement=90%")


def test_a_few_tokens_that_all_agree_do_not_show_a_high_rate(earlytok):
    text = Text([10] * 6)
    write(earlytok, text=text, agree=np.ones(60, bool))
    gate(earlytok, "lacks evidence", "--min-agreement=99%")


def test_a_candidate_that_lacks_the_field_never_passes(earlytok):
    write(earlytok, kl=KL, agree=AGREE)
    write(earlytok, "bare.npz")
    write(earlytok, "bad.npz", kl=9 * KL, agree=AGREE)
    limits = "--max-kl=0.03", "--min-agreement=80%"
    # The baseline's own measures stand in for nobody's.
    result = gate(earlytok, "lacks evidence", *limits, dumps=("b.npz", "bare.npz"))
    assert set(statuses(result).values()) == {"lacks evidence"}
    assert "--reference MODEL" in result["checks"]["max-kl"]["detail"]

    dumps = "a.npz", "b.npz", "bare.npz", "bad.npz"
    result = gate(earlytok, "fail", *limits, dumps=dumps)
    assert [dump["status"] for dump in result["dumps"]] == [None, "pass", "lacks evidence", "fail"]
    assert {row["candidate"] for row in result["kl_bins"]} == {"bad"}
    suites = ElementTree.fromstring(earlytok.run("gate", *dumps, *limits, "--format=junit", status=1).stdout)
    assert [suites.get(key) for key in ("tests", "failures", "errors")] == ["15", "2", "4"]
    assert suites.find(".//testcase[@name='bad: max-kl']/failure") is not None
    for form in ("text", "markdown", "csv", "latex", "html"):
        assert "max-bin-kl" in earlytok.run("gate", *dumps, *limits, "--format", form, status=1).stdout


def test_missing_tokens_lack_evidence(earlytok):
    write(earlytok, kl=KL, keep=CONTEXT <= 64)
    result = gate(earlytok, "lacks evidence", "--max-kl=0.05")
    assert "65-128 (empty)" in result["checks"]["max-bin-kl"]["detail"]


@pytest.mark.parametrize(("limit", "status"), [("0.05", "pass"), ("0.005", "fail")])
def test_one_dump_alone_is_judged_as_against_a_baseline(earlytok, limit, status):
    write(earlytok, kl=KL, agree=AGREE)
    limits = f"--max-kl={limit}", "--min-agreement=80%"
    paired = gate(earlytok, status, *limits)
    alone = gate(earlytok, status, *limits, dumps=["b.npz,reference=big"])
    assert alone["checks"] | {"coverage": paired["checks"]["coverage"]} == paired["checks"]
    assert (alone["kl_bins"], alone["agreement_bins"]) == (paired["kl_bins"], paired["agreement_bins"])
    assert "coverage" not in alone["checks"]
    assert (alone["baseline"], [dump["role"] for dump in alone["dumps"]]) == (None, ["candidate"])
    assert "against big. With no baseline, tokens that" in alone["verdict"]
    assert "against b " not in alone["verdict"]


def test_one_dump_alone_passes_nothing_but_its_measures(earlytok):
    write(earlytok, kl=KL)
    gate(earlytok, "lacks evidence", "--max-kl=1", dumps=["a.npz"])
    for check in ("--max-increase=1%", "--max-decrease=1%", "--max-early-share=50%"):
        assert "give a baseline before it" in earlytok.refusal("gate", "b.npz", "--max-kl=1", check)


def test_one_dump_alone_lacks_evidence_if_scores_were_dropped(earlytok):
    is_lost = CONTEXT == 100
    write(earlytok, kl=KL, nll=np.where(is_lost, np.nan, 2 + KL))
    result = gate(earlytok, "lacks evidence", "--max-kl=1", dumps=["b.npz,invalid=skip"])
    assert result["checks"]["coverage"]["value"] == approx(is_lost.mean())


def test_a_baseline_with_measures_is_said_not_to_be_judged(earlytok):
    write(earlytok, kl=KL)
    write(earlytok, "bad.npz", kl=9 * KL)
    result = gate(earlytok, "pass", "--max-kl=0.03", dumps=("bad.npz", "b.npz"))
    assert "bad is the baseline, so its own measures are not judged" in result["verdict"]


@pytest.mark.parametrize(("limit", "status"), [("0.013", "fail"), ("0.05", "pass")])
def test_a_check_names_contexts_once_in_order_and_the_quarter_nearest_the_limit(earlytok, limit, status):
    write(earlytok, kl=KL + 0.02 * (CONTEXT > 112))
    result = gate(earlytok, status, f"--max-bin-kl={limit}")
    check = result["checks"]["max-bin-kl"]
    named, worst = check["detail"].split("the worst bin is ")
    ranges = [(int(first), int(last or first)) for first, last in re.findall(r"(\d+)(?:-(\d+))?[,;]", named)]
    assert bool(ranges) == (status != "pass")
    assert all(before[1] < after[0] for before, after in pairwise(ranges))
    assert worst.startswith("113-128")
    assert check["value"] == approx(KL[CONTEXT > 112].mean() + 0.02)


def test_another_reference_than_the_baseline_is_told(earlytok):
    write(earlytok, kl=KL)
    for model, is_told in [("big", False), ("other", True)]:
        result = gate(earlytok, "pass", "--max-kl=1", dumps=(f"a.npz,model={model}", "b.npz,reference=big"))
        assert ("are against big" in result["verdict"]) == is_told


@pytest.mark.parametrize(
    ("measures", "option", "cause"),
    [
        ({"kl": np.where(TEXT.pos == 9, np.nan, KL)}, "--max-kl=1", "NaN or missing"),
        ({"kl": -KL / 10}, "--max-kl=1", "cannot be negative"),
        ({"agree": 2 * AGREE}, "--min-agreement=50%", "must be 0 or 1"),
        ({"kl": KL}, "--max-kl=2%", "give 0 or more nats"),
        ({"kl": KL}, "--max-bin-kl=-1", "give 0 or more nats"),
        ({"agree": AGREE}, "--min-agreement=95", "write the % sign"),
        ({"agree": AGREE}, "--min-agreement=101%", "from 0 to 100"),
    ],
)
def test_bad_values_and_limits_are_refused(earlytok, measures, option, cause):
    write(earlytok, **measures)
    assert cause in earlytok.refusal("gate", "a.npz", "b.npz", option)

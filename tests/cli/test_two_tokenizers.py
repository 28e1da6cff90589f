"""The split, the gate and the report in bits per byte, across tokenizers."""

import re
from dataclasses import replace

import numpy as np
import pytest
import twins
from pytest import approx
from simulated_tokenizers import Scorer, Tokenizer
from simulation import context_of, lengths, save, take

SIZES = tuple(lengths(14, 1500, 3000))
BASELINE = Scorer(SIZES, handicap=0.02)
CANDIDATE = Scorer(SIZES, Tokenizer(1, pieces=0.2), seed=1, long_range=0.01)
TERMS = ("total", "baseline_beyond", "model", "early", "long_range")
BITS = "bits_per_byte"


def common_tokens(*scorers):
    """Each one's tokens between the first and the last byte of a document at which all are between tokens."""
    every = [scorer.tokens() for scorer in scorers]
    kept = [np.zeros(len(tokens["doc"]), bool) for tokens in every]
    for doc in set.intersection(*(set(tokens["doc"]) for tokens in every)):
        own = [take(tokens, tokens["doc"] == doc) for tokens in every]
        shared = set.intersection(*({*each["start"], *(each["start"] + each["bytes"])} for each in own))
        for tokens, rows in zip(every, kept, strict=True):
            rows |= (
                (tokens["doc"] == doc) & (tokens["start"] >= min(shared)) & (tokens["start"] < max(shared))
            )
    return [take(tokens, rows) for tokens, rows in zip(every, kept, strict=True)]


def naive_split(baseline, candidate, protocols, horizon):
    """Each term's sum for each document, and what they are divided by. protocols are (window, stride)."""
    ours, theirs = common_tokens(baseline, candidate)
    a = context_of(ours["pos"], *protocols[0])
    lent, b = (context_of(theirs["pos"], *protocol) for protocol in protocols)
    chain = [np.bincount(ours["doc"], baseline.loss(ours, each)) for each in (a, a.clip(max=horizon))]
    for each in (lent.clip(max=horizon), b.clip(max=horizon), b):
        chain.append(np.bincount(theirs["doc"], candidate.loss(theirs, each)))
    sums = [chain[0] - chain[-1], *-np.diff(chain, axis=0)]
    return dict(zip(TERMS, sums, strict=True)), np.bincount(theirs["doc"], theirs["bytes"]) * np.log(2)


def assert_matches_twin(result, baseline, candidate, protocols=((32, 32), (256, 256)), horizon=32):
    sums, divisors = naive_split(baseline, candidate, protocols, horizon)
    assert result[BITS]["bytes"] == round(divisors.sum() / np.log(2))
    for name in TERMS:
        term = result["terms"][name]
        assert term["status"] == "measured"
        assert term[BITS] == approx(sums[name].sum() / divisors.sum(), abs=1e-9), name
        assert term["se"] == approx(twins.ratio_se(sums[name], divisors), abs=1e-9), name


def joined(*parts):
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def save_split(folder, baseline=BASELINE, candidate=CANDIDATE):
    return save(folder, a=baseline.score(32), b=candidate.score(256), c=candidate.score_windows(32, 1))


class TestSplit:
    @pytest.mark.parametrize(
        ("baseline", "candidate"),
        [
            ({}, {}),
            ({"most_tokens": 400}, {"most_tokens": 400}),
            ({"has_bos": False}, {}),
            ({"has_bos": False}, {"has_bos": False}),
            ({"most_tokens": 300}, {"has_bos": False, "most_tokens": 600}),
            ({"most_tokens": 40}, {"most_tokens": 70}),
        ],
        ids=["whole", "cut", "one BOS", "no BOS", "cut, one BOS", "cut short"],
    )
    def test_it_matches_its_naive_twin(self, earlytok, baseline, candidate):
        pair = replace(BASELINE, **baseline), replace(CANDIDATE, **candidate)
        assert_matches_twin(earlytok.json("compare", *save_split(earlytok.folder, *pair)), *pair)

    def test_a_sliding_baseline_beyond_the_horizon(self, earlytok):
        runs = {"a": BASELINE.score(64, 16), "b": CANDIDATE.score(256)}
        extras = {"c": CANDIDATE.score_windows(32, 1), "d": BASELINE.score_windows(32, 1)}
        result = earlytok.json("compare", *save(earlytok.folder, **runs, **extras), "--horizon=32")
        assert_matches_twin(result, BASELINE, CANDIDATE, ((64, 16), (256, 256)))
        sums, divisors = naive_split(CANDIDATE, BASELINE, ((256, 256), (64, 16)), 32)
        assert result["other_order"]["model"][BITS] == approx(-sums["model"].sum() / divisors.sum())

    @pytest.mark.parametrize("one_in", [1, 9], ids=["measured", "sampled"])
    def test_with_the_same_cuts_it_is_the_ordinary_split_in_other_units(self, earlytok, one_in):
        """Other ids keep the tokens from pairing, so the last split goes by bytes."""
        candidate = replace(CANDIDATE, tokenizer=BASELINE.tokenizer)
        baseline, runs = BASELINE.score(32), (candidate.score(256), candidate.score_windows(32, 4, one_in))
        relabelled = baseline | {"token": baseline["token"] + 1}
        first, second, *rest = save(earlytok.folder, a=baseline, other=relabelled, b=runs[0], c=runs[1])
        ordinary = earlytok.json("compare", first, *rest)["terms"]
        scale = len(baseline["bytes"]) / baseline["bytes"].sum() / np.log(2)
        by_bytes = earlytok.json("compare", second, *rest)
        assert "tokenizers differ" in by_bytes["verdict"]
        for result in (earlytok.json("compare", first, *rest, "--per=byte"), by_bytes):
            for name, term in result["terms"].items():
                assert term["status"] == ordinary[name]["status"]
                assert (term[BITS], term["share"]) == approx(
                    (ordinary[name]["nats"] * scale, ordinary[name]["share"])
                )

    def test_an_estimate_is_given_in_bits_per_byte_on_request(self, earlytok):
        baseline = BASELINE.score(32)
        dumps = save(earlytok.folder, a=baseline, b=replace(CANDIDATE, tokenizer=Tokenizer()).score(256))
        nats, bits = (earlytok.json("compare", *dumps, f"--per={per}")["terms"] for per in ("token", "byte"))
        scale = len(baseline["bytes"]) / baseline["bytes"].sum() / np.log(2)
        assert bits["long_range"]["status"] == "estimated"
        assert bits["long_range"][BITS] == approx(nats["long_range"]["nats"] * scale)
        assert bits["long_range"]["high"] == approx(nats["long_range"]["high"] * scale, rel=0.1)

    def test_it_gives_the_horizon_in_bytes_and_what_was_left_out(self, earlytok):
        pair = replace(BASELINE, most_tokens=400), replace(CANDIDATE, sizes=SIZES[:-1], most_tokens=400)
        result = earlytok.json("compare", *save_split(earlytok.folder, *pair))
        found = result[BITS]
        for side, scorer, common in zip(("baseline", "candidate"), pair, common_tokens(*pair), strict=True):
            assert found["horizon_bytes"][side] == round(32 * common["bytes"].mean())
            assert found["left_out"][side] == approx(
                1 - common["bytes"].sum() / scorer.tokens()["bytes"].sum()
            )
        assert (found["documents"], found["cut_documents"]) == (13, 13)
        assert (
            "13 documents are cut at different places, and 1 document is not in every run"
            in result["verdict"]
        )
        assert f"about {found['horizon_bytes']['baseline']} bytes for a" in str(result["notes"])
        assert all("horizon_bytes" in term for row in result["horizons"] for term in row["terms"].values())
        assert "nats" not in result["verdict"]

    def test_following_the_advice_supplies_the_terms(self, earlytok):
        dumps = save(earlytok.folder, a=BASELINE.score(32), b=CANDIDATE.score(256))
        result = earlytok.json("compare", *dumps)
        assert [result["terms"][name]["status"] for name in TERMS[2:]] == ["unidentified"] * 3
        assert result["terms"]["unidentified"][BITS] == approx(result["terms"]["total"][BITS])
        (needed,) = result["needed"]
        assert needed["model"] == "candidate"
        sums, divisors = naive_split(BASELINE, CANDIDATE, ((32, 32), (256, 256)), 32)
        for status, one_in in (("measured", 1), ("sampled", 9)):
            extra = save(
                earlytok.folder, c=CANDIDATE.score_windows(needed["window"], needed["stride"], one_in)
            )
            terms = earlytok.json("compare", *dumps, *extra)["terms"]
            assert sum(terms[name][BITS] for name in TERMS[1:]) == approx(terms["total"][BITS])
            for name in TERMS[2:]:
                assert terms[name]["status"] == status
                assert terms[name]["low"] < sums[name].sum() / divisors.sum() < terms[name]["high"]

    def test_a_sliding_run_without_its_early_positions_gives_long_range_alone(self, earlytok):
        dumps = save(earlytok.folder, a=BASELINE.score(32), b=CANDIDATE.score(256), c=CANDIDATE.score(32, 4))
        result = earlytok.json("compare", *dumps)
        assert [result["terms"][name]["status"] for name in TERMS[2:]] == ["unidentified"] * 2 + ["measured"]
        assert "c keeps one score for each token" in result["verdict"]

    def test_whole_documents_under_one_protocol_differ_only_by_model(self, earlytok):
        dumps = save(earlytok.folder, a=BASELINE.score(5000), b=CANDIDATE.score(5000))
        terms = earlytok.json("compare", *dumps)["terms"]
        assert (terms["model"]["status"], terms["long_range"]["status"]) == ("measured", "untested")
        assert terms["model"][BITS] == approx(terms["total"][BITS])

    def test_tokenizers_that_part_late_in_the_text_are_found(self, earlytok):
        early, late = replace(CANDIDATE, tokenizer=Tokenizer()).score(32), CANDIDATE.score(32)
        parts = take(early, early["doc"] < 13), take(late, late["doc"] == 13)
        assert len(parts[0]["doc"]) > 4096
        mixed = joined(*parts)
        baseline = BASELINE.score(32)
        dumps = save(earlytok.folder, a=baseline, b=mixed)
        gain = (baseline["nll"].sum() - mixed["nll"].sum()) / sum(SIZES) / np.log(2)
        assert earlytok.json("compare", *dumps)["terms"]["total"][BITS] == approx(gain)
        assert earlytok.json("gate", *dumps, "--max-increase=50%")["checks"][0]["unit"] == BITS

    def test_a_tokenizer_of_single_bytes_is_matched_by_its_losses(self, earlytok):
        single = Scorer(SIZES, Tokenizer(1, pieces=1, joins=0), seed=1, most_tokens=1200)
        dumps = save(earlytok.folder, a=BASELINE.score(32), b=single.score(32))
        assert (
            earlytok.json("compare", *dumps)[BITS]["bytes"]
            == common_tokens(BASELINE, single)[0]["bytes"].sum()
        )
        save(earlytok.folder, b=replace(single, text=1).score(32))
        assert "nor is its text" in earlytok.refusal("compare", *dumps)

    def test_a_lone_document_is_paired_in_blocks_of_equal_bytes(self, earlytok):
        pair = replace(BASELINE, sizes=(60_000,)), replace(CANDIDATE, sizes=(60_000,))
        dumps = save(earlytok.folder, a=pair[0].score(32), b=pair[1].score(32))
        total = earlytok.json("compare", *dumps)["terms"]["total"]
        blocks = []
        for scorer in pair:
            tokens = scorer.tokens()
            block = (tokens["start"] + tokens["bytes"] - 1) * 32 // 60_000
            blocks.append(np.bincount(block, scorer.score(32)["nll"]))
        assert total[BITS] == approx((blocks[0] - blocks[1]).sum() / 60_000 / np.log(2))
        assert total["se"] == approx(
            twins.ratio_se(blocks[0] - blocks[1], np.full(32, 1875 * np.log(2))), rel=0.05
        )

    def test_order_and_threads_do_not_matter(self, earlytok):
        sizes = tuple(lengths(1100, 100, 400))
        pair = [replace(scorer, sizes=sizes, most_tokens=60).score(32) for scorer in (BASELINE, CANDIDATE)]
        dumps = save(earlytok.folder, a=pair[0], b=pair[1])
        result = earlytok.json("compare", *dumps, "--threads=1")
        assert earlytok.json("compare", *dumps, "--threads=3") == result
        save(earlytok.folder, b=take(pair[1], np.random.default_rng(0).permutation(len(pair[1]["doc"]))))
        total = earlytok.json("compare", *dumps)["terms"]["total"]
        assert total == approx(result["terms"]["total"], abs=1e-9)


class TestOtherText:
    @pytest.mark.parametrize("most_tokens", [None, 400], ids=["of equal length", "cut"])
    def test_another_text_stops(self, earlytok, most_tokens):
        other = replace(CANDIDATE, text=1, most_tokens=most_tokens)
        dumps = save(earlytok.folder, a=BASELINE.score(32), b=other.score(32))
        assert "document 0: its tokens are not those of a.h5, and nor is its text" in earlytok.refusal(
            "compare", *dumps
        )

    def test_one_other_document_of_the_same_length_stops(self, earlytok):
        scores, other = CANDIDATE.score(32), replace(CANDIDATE, text=1).score(32)
        parts = take(scores, scores["doc"] < 13), take(other, other["doc"] == 13)
        dumps = save(earlytok.folder, a=BASELINE.score(32), b=joined(*parts))
        assert "document 13" in earlytok.refusal("compare", *dumps)
        assert earlytok.json("compare", *dumps, "--align=trust")[BITS]["documents"] == 14

    def test_two_documents_that_swapped_ids_stop(self, earlytok):
        scores = CANDIDATE.score(32)
        scores["doc"] = np.array([0, 1, 2, 4, 3, *range(5, 14)])[scores["doc"]]
        message = earlytok.refusal("compare", *save(earlytok.folder, a=BASELINE.score(32), b=scores))
        assert re.search("document [34]: .* nor is its text", message)

    def test_a_stretch_missing_from_the_middle_of_a_document_stops(self, earlytok):
        scores = CANDIDATE.score(32)
        gap = (scores["doc"] == 5) & (scores["pos"] > 100) & (scores["pos"] < 150)
        dumps = save(earlytok.folder, a=BASELINE.score(32), b=take(scores, ~gap))
        assert "document 5" in earlytok.refusal("compare", *dumps)

    def test_runs_with_no_document_in_common_stop(self, earlytok):
        scores = CANDIDATE.score(32)
        dumps = save(earlytok.folder, a=BASELINE.score(32), b=scores | {"doc": scores["doc"] + 100})
        assert "shares no document" in earlytok.refusal("compare", *dumps)


class TestGate:
    # Pieces of words cost the simulated models extra, so these two cut about as many.
    TWIN = replace(BASELINE, tokenizer=Tokenizer(1), seed=1)

    def test_it_judges_the_change_in_bits_per_byte(self, earlytok):
        runs = BASELINE.score(64), replace(self.TWIN, handicap=0.1).score(64)
        dumps = save(earlytok.folder, a=runs[0], b=runs[1])
        result = earlytok.json("gate", *dumps, "--max-increase=5%", status=1)
        check, coverage = result["checks"]
        sums = [np.bincount(run["doc"], run["nll"]) for run in runs]
        assert check["value"] == approx(sums[1].sum() / sums[0].sum() - 1)
        assert check["high"] - check["value"] == approx(2.2 * twins.ratio_se(sums[1], sums[0]), rel=0.1)
        assert check["detail"].startswith("bits per byte change by +")
        assert coverage["status"] == "pass"
        assert result["documents"][0]["change"] == approx(max(sums[1] / sums[0]) - 1)
        assert "baseline_ppl" not in result["bins"][0]
        earlytok.run("gate", *dumps, "--max-increase=20%")

    def test_it_finds_a_break_at_long_context(self, earlytok):
        broken = self.TWIN.score(256)
        dumps = save(earlytok.folder, a=BASELINE.score(256), b=broken)
        earlytok.run("gate", *dumps, "--max-bin-increase=25%")
        save(earlytok.folder, b=broken | {"nll": broken["nll"] * np.where(broken["context"] > 128, 1.6, 1)})
        result = earlytok.json("gate", *dumps, "--max-bin-increase=25%", status=1)
        assert "over the limit at context 129-256" in result["checks"][0]["detail"]

    def test_it_does_not_pass_with_much_left_out(self, earlytok):
        dumps = save(earlytok.folder, a=BASELINE.score(64), b=replace(self.TWIN, most_tokens=300).score(64))
        check, coverage = earlytok.json("gate", *dumps, "--max-increase=20%", status=3)["checks"]
        assert (check["status"], coverage["status"]) == ("pass", "lacks evidence")
        assert "14 documents are cut at different places" in coverage["detail"]
        assert "--max-bytes" in coverage["detail"]

    def test_it_refuses_two_protocols(self, earlytok):
        dumps = save(earlytok.folder, a=BASELINE.score(64), b=self.TWIN.score(64, 16))
        assert "another protocol than the baseline" in earlytok.refusal("gate", *dumps, "--max-increase=5%")

    def test_the_checks_of_the_split_take_an_extra_run(self, earlytok):
        dumps = save_split(earlytok.folder)
        term = earlytok.json("compare", *dumps)["terms"]["long_range"]
        check = earlytok.json("gate", *dumps, "--min-long-range=0.001")["checks"][0]
        assert (check["value"], check["unit"]) == (term[BITS], BITS)
        earlytok.run("gate", *dumps, "--min-long-range=0.1", status=1)

    def test_each_candidate_has_its_own_unit(self, earlytok):
        same = replace(BASELINE, seed=2).score(64)
        dumps = save(earlytok.folder, a=BASELINE.score(64), b=same, c=self.TWIN.score(64))
        checks = earlytok.json("gate", *dumps, "--max-increase=20%")["checks"]
        assert [check["unit"] for check in checks[::2]] == ["nats", BITS]
        check = earlytok.json("gate", *dumps[:2], "--max-increase=20%", "--per=byte")["checks"][0]
        assert check["value"] == approx(same["nll"].sum() / BASELINE.score(64)["nll"].sum() - 1)


def test_ppl_leads_to_bits_per_byte(earlytok):
    ours, theirs = BASELINE.score(32), CANDIDATE.score(32)
    bare = {name: column for name, column in theirs.items() if name != "bytes"}
    a, b, c, longer = save(earlytok.folder, a=ours, b=theirs, c=bare, longer=BASELINE.score(64))
    assert "tokenizers" not in earlytok.run("ppl", a, longer).stdout
    text = earlytok.run("ppl", a, b).stdout
    assert text.index("The tokenizers differ") < text.index("bits/byte") < text.rindex("perplexity")
    assert "which c lacks" in earlytok.json("ppl", f"{a},tokenizer=x", f"{c},tokenizer=y")["verdict"]


def test_the_report_uses_a_sample_under_the_other_tokenizer(earlytok):
    sample = CANDIDATE.score_windows(32, 4, one_in=9)
    dumps = save(earlytok.folder, a=BASELINE.score(32), b=CANDIDATE.score(256), c=sample)
    report = earlytok.json("report", *dumps)
    assert report["compare"]["terms"] == earlytok.json("compare", *dumps)["terms"]
    assert report["compare"]["terms"]["long_range"]["status"] == "sampled"
    assert report["findings"] == []

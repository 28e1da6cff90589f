"""Whether runs share a tokenizer, and the curve in bits per byte."""

import json
from dataclasses import replace

import numpy as np
import pytest
import twins
from pytest import approx
from simulated_tokenizers import Scorer, Tokenizer
from simulation import Model, lengths, sample_windows, save, score

SIZES = tuple(lengths(12, 600, 1500))
COARSE = Scorer(SIZES)
FINE = Scorer(SIZES, Tokenizer(1, pieces=0.2), seed=1)


def without(columns, *names):
    return {name: column for name, column in columns.items() if name not in names}


def unit_of(earlytok, *dumps):
    figure = earlytok.run("curve", *dumps, "--format", "svg").stdout
    (unit,) = [unit for unit in ("nats", "bits per byte") if f"Loss ({unit})" in figure]
    return unit


def test_the_curve_across_tokenizers_is_in_bits_per_byte(earlytok):
    runs = COARSE.score(64), FINE.score(64)
    dumps = save(earlytok.folder, a=runs[0], b=runs[1])
    assert unit_of(earlytok, *dumps) == "bits per byte"
    for scores, found in zip(runs, earlytok.json("curve", *dumps)["runs"], strict=True):
        assert len(found["bins"]) == 7
        for row in found["bins"]:
            kept = (scores["context"] >= row["from"]) & (scores["context"] <= row["to"])
            sums = [np.bincount(scores["doc"][kept], scores[name][kept]) for name in ("nll", "bytes")]
            assert row["bits_per_byte"] == approx(sums[0].sum() / sums[1].sum() / np.log(2))
            assert row["bits_per_byte_se"] == approx(twins.ratio_se(*sums) / np.log(2))
            assert (row["tokens"], row["nll"]) == (kept.sum(), approx(scores["nll"][kept].mean()))


def test_one_tokenizer_gives_bits_per_byte_on_request(earlytok):
    dumps = save(earlytok.folder, a=COARSE.score(64), b=without(COARSE.score(64), "bytes"))
    assert unit_of(earlytok, "a.h5", "--per", "byte") == "bits per byte"
    assert "b.h5: it does not give the bytes" in earlytok.refusal("curve", *dumps, "--per", "byte")
    assert "give token for nats a token" in earlytok.refusal("curve", "a.h5", "--per", "word")


@pytest.mark.parametrize("lacking", [(), ("token",), ("bytes",), ("token", "bytes")], ids=str)
def test_scores_show_one_tokenizer_under_two_names(earlytok, lacking):
    other_model = Scorer(SIZES, seed=2)
    save(earlytok.folder, a=without(COARSE.score(64), *lacking), b=without(other_model.score(256), *lacking))
    assert unit_of(earlytok, "a.h5,tokenizer=base", "b.h5,tokenizer=tuned") == "nats"


def test_ids_show_two_tokenizers_under_one_name(earlytok):
    dumps = save(earlytok.folder, a=COARSE.score(64), b=FINE.score(64))
    assert unit_of(earlytok, *dumps, "--tokenizer", "same") == "bits per byte"


def test_ids_show_one_tokenizer_on_two_texts(earlytok):
    save(earlytok.folder, a=COARSE.score(64), b=Scorer(SIZES, text=1).score(64))
    assert unit_of(earlytok, "a.h5,tokenizer=base", "b.h5,tokenizer=tuned") == "nats"


def test_an_extended_vocabulary_is_another_tokenizer(earlytok):
    extended = Scorer(SIZES, Tokenizer(0, pieces=0.02)).score(64)
    extended["token"] += 50_000 * (extended["bytes"] > 8)
    assert unit_of(earlytok, *save(earlytok.folder, a=COARSE.score(64), b=extended)) == "bits per byte"


def test_without_bytes_the_curve_stops_and_says_what_it_needs(earlytok):
    other = Scorer(SIZES, Tokenizer(1, first_id=5000))
    dumps = save(earlytok.folder, a=without(COARSE.score(64), "bytes"), b=without(other.score(64), "bytes"))
    message = earlytok.refusal("curve", *dumps)
    assert "another tokenizer" in message
    assert "UTF-8 length as bytes" in message
    assert unit_of(earlytok, *dumps, "--tokenizer", "same") == "nats"


def test_a_report_lists_bits_per_byte_before_perplexities_that_do_not_compare(earlytok):
    def heading(**runs):
        text = earlytok.run(
            "report", *save(earlytok.folder, **runs), "--table=ppl_runs", "--format=markdown"
        ).stdout
        return next(line for line in text.splitlines() if line.startswith("| run"))

    across = heading(coarse=COARSE.score(64), fine=FINE.score(64))
    assert across.index("bits/byte") < across.index("interval") < across.index("perplexity")
    within = heading(short=COARSE.score(64), long=COARSE.score(256))
    assert within.index("perplexity") < within.index("bits/byte")


def test_reach_draws_each_tokenizer_on_its_own_axes(earlytok):
    dumps = save(earlytok.folder, coarse=COARSE.score(256), fine=FINE.score(256))
    for figure, shown in (("power_law", "coarse"), ("power_law_2", "fine")):
        drawn = earlytok.run("reach", *dumps, "--format=svg", f"--table={figure}").stdout
        assert [name for name in ("coarse", "fine") if name in drawn] == [shown]


def warning_of_other_text(earlytok, command, **runs):
    findings = earlytok.json(command, *save(earlytok.folder, **runs)).get("findings", [])
    return "".join(finding for finding in findings if "cover different text" in finding)


@pytest.mark.parametrize("command", ["ppl", "curve", "windows"])
class TestRunsSideBySide:
    def test_across_tokenizers_their_bytes_must_match(self, earlytok, command):
        whole, cut = COARSE.score(64), replace(FINE, most_tokens=150).score(64)
        warning = warning_of_other_text(earlytok, command, whole=whole, cut=cut)
        assert f"whole has {sum(SIZES):,} bytes" in warning
        assert f"cut has {cut['bytes'].sum():,} bytes" in warning
        assert "command compare" in warning
        assert not warning_of_other_text(earlytok, command, a=whole, b=replace(FINE, has_bos=False).score(64))

    def test_with_one_tokenizer_their_tokens_and_documents_must_match(self, earlytok, command):
        whole = score(Model(), [300] * 12, 64)
        cut, few = (score(Model(1), sizes, 64) for sizes in ([200] * 12, [600] * 6))
        assert "cut has 2,400 tokens" in warning_of_other_text(earlytok, command, a=whole, b=whole, cut=cut)
        assert "few has 3,600 tokens in 6 doc" in warning_of_other_text(earlytok, command, few=few, a=whole)

    def test_lists_with_no_ids_may_be_windows_of_one_text(self, earlytok, command):
        dumps = []
        for window in (32, 128):
            rows = score(Model(), [256] * 20, window)["nll"].reshape(-1, window)
            lines = (json.dumps({"nll": row.tolist()}) + "\n" for row in rows)
            (earlytok.folder / f"w{window}.jsonl").write_text("".join(lines))
            dumps.append(f"w{window}.jsonl,window={window}")
        assert not earlytok.json(command, *dumps)["findings"]

    def test_first_tokens_and_samples_are_no_other_text(self, earlytok, command):
        sizes = [50] * 30
        runs = {"a": score(Model(), sizes, 16), "b": score(Model(1), [49] * 30, 16)}
        assert not warning_of_other_text(earlytok, command, **runs, c=sample_windows(Model(), sizes, 16))

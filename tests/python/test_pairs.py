"""pairs, in each of its forms, against a naive twin."""

import os
import pty
import subprocess

import earlytok as et
import h5py
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from simulated_tokens import write_table
from spelled_tokens import DUMPS, HORIZON, SPLIT, SpelledCase

LENGTHS = [5000, 700, 10, 1500, 30, 900]
CHAIN = [
    "baseline_nll",
    "baseline_capped_nll",
    "candidate_at_baseline_nll",
    "candidate_capped_nll",
    "candidate_nll",
]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def naive_table(case):
    at_baseline = case.model.loss(np.arange(len(case.base)), case.base.context)
    losses = [case.base.loss, case.base.loss, at_baseline, case.horizon_loss, case.long.loss]
    return pd.DataFrame(
        {
            "doc": case.tokens.doc,
            "pos": case.tokens.pos,
            "token": case.tokens.id,
            "text": case.texts,
            "baseline_context": case.base.context,
            "candidate_context": case.long.context,
            "baseline_capped_context": case.base.context,
            "candidate_capped_context": case.horizon_context,
            **dict(zip(CHAIN, losses, strict=True)),
        }
    )


def assert_same(found, twin):
    assert list(found) == list(twin)
    for name in twin:
        assert list(found[name]) == list(twin[name]), name


def test_every_form_matches_a_twin(earlytok, tmp_path):
    twin = naive_table(SpelledCase(tmp_path, LENGTHS, stride=2))
    frame = et.pairs(*DUMPS, output="pairs.h5").to_pandas()
    assert_same(frame, twin)
    assert frame.attrs == {"baseline": "base", "candidate": "long", "horizon": HORIZON}
    with h5py.File("pairs.h5") as file:
        stored = {name: file[name][:] for name in twin}
        assert_same(stored | {"text": file["texts"].asstr()[:][stored["text"]]}, twin)
    assert "8,140" in earlytok.run("pairs", *DUMPS, "-o", "pairs.csv").stderr
    written = pd.read_csv("pairs.csv", keep_default_na=False, converters=dict.fromkeys(CHAIN, float))
    assert_same(written, twin.replace({"text": {"-": "'-"}}))
    assert earlytok.run("pairs", *DUMPS).stdout == (tmp_path / "pairs.csv").read_text()


@pytest.mark.parametrize("horizon", [HORIZON, 8])
def test_the_chain_gives_the_terms_of_compare(tmp_path, horizon):
    SpelledCase(tmp_path, LENGTHS)
    dumps = DUMPS if horizon == HORIZON else ("short.h5,at=16", *DUMPS[1:])
    means = et.pairs(*dumps, horizon=horizon).to_pandas()[CHAIN].to_numpy().mean(0)
    terms = et.compare(*dumps, horizon=horizon)["terms"]
    assert -np.diff(means) == approx(
        [terms[each]["nats"] for each in ("baseline_beyond", "model", "early", "long_range")]
    )


def test_what_no_dump_holds_is_missing(tmp_path):
    case = SpelledCase(tmp_path, LENGTHS)
    frame = et.pairs(*DUMPS[:2], token="none").to_pandas()
    assert not {"token", "text"} & set(frame)
    for name in ("candidate_capped_nll", "candidate_capped_context"):
        assert np.array_equal(frame[name].isna(), case.is_far)


def test_characters_that_are_split_across_frames_and_threads_join(tmp_path):
    def split_all(tokens):
        tokens.id[1:] = SPLIT

    case = SpelledCase(tmp_path, [150_000, 5000], stride=HORIZON, edit=split_all)
    for threads in (1, 3):
        et.pairs(*DUMPS[:2], output=f"{threads}.csv", threads=threads)
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "3.csv").read_bytes()
    frame = et.pairs(*DUMPS[:2], threads=3).to_pandas()
    assert list(frame.text) == case.texts
    assert list(frame.pos) == list(case.tokens.pos)


def test_named_documents_groups_text_tokens_and_late_doubles(tmp_path):
    case = SpelledCase(tmp_path, [100_000, 300], stride=HORIZON)
    names = np.array([b"a,1", b"b"])[case.tokens.doc]
    words = np.array([f"\u0120w{each}".encode() for each in case.tokens.id])
    # Only the last document needs float64, so the table has to start again.
    losses = np.where(case.tokens.doc == 0, case.long.loss.astype("f4"), case.long.loss)
    write_table("base.h5", case.base, doc=names, loss=case.base.loss.astype("f4"))
    write_table("long.h5", case.long, doc=names, loss=losses, token=words, group=np.char.upper(names))
    frame = et.pairs("base.h5", "long.h5").to_pandas()
    assert list(frame)[:4] == ["doc", "pos", "group", "text"]
    assert list(frame.doc) == [each.lower() for each in frame.group] == [each.decode() for each in names]
    assert list(frame.text) == [f" w{each}" for each in case.tokens.id]
    assert np.array_equal(frame.candidate_nll, losses)


def test_unpaired_tokens_are_left_out_with_a_warning(tmp_path):
    case = SpelledCase(tmp_path, LENGTHS)
    write_table("base.h5", case.base, case.tokens.doc > 0)
    with pytest.warns(UserWarning, match="long"):
        frame = et.pairs(*DUMPS).to_pandas()
    assert_same(frame, naive_table(case)[case.tokens.doc > 0])


def test_csv_gives_each_loss_the_digits_of_its_own_precision(tmp_path):
    case = SpelledCase(tmp_path, LENGTHS)
    singles = case.base.loss.astype("f4")
    write_table("base.h5", case.base, loss=singles)
    write_table("long.h5", case.long, loss=case.long.loss)
    et.pairs("base.h5", "long.h5", output="pairs.csv")
    written = pd.read_csv("pairs.csv", dtype=str)
    assert list(map(float, written.baseline_nll)) == [float(str(each)) for each in singles]
    assert list(map(float, written.candidate_nll)) == list(case.long.loss)


def test_refusals(earlytok, tmp_path):
    SpelledCase(tmp_path, LENGTHS[1:])
    assert "pairs writes HDF5 and CSV" in earlytok.refusal("pairs", *DUMPS, "-o", "pairs.parquet")
    assert "not json" in earlytok.refusal("pairs", *DUMPS, "--format=json")
    assert "create its folder" in earlytok.refusal("pairs", *DUMPS, "-o", "nowhere/pairs.csv")
    with pytest.raises(et.InputError, match="show"):
        et.pairs(*DUMPS, show=1).to_pandas()
    ends = pty.openpty()
    done = subprocess.run(
        [earlytok.binary, "pairs", *DUMPS], stdout=ends[1], stderr=subprocess.PIPE, text=True, timeout=60
    )
    for end in ends:
        os.close(end)
    assert (done.returncode, "terminal" in done.stderr) == (2, True)

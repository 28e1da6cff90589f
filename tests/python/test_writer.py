"""earlytok.Writer."""

import os
import subprocess
import sys

import earlytok as et
import h5py
import numpy as np
import pytest

LOSSES = np.random.default_rng(0).exponential(2, (6, 16)).astype(np.float32)


def test_batches_come_back_as_they_went_in(tmp_path):
    with et.Writer(tmp_path / "run.h5", model="mine", train_length=16, prefixes=False, seed=None) as dump:
        for doc, batch in zip("aé", np.split(LOSSES, 2), strict=True):
            dump.append(nll=batch, doc=doc, start=[0, 16, 32], token=None)
        dump.append(nll=LOSSES[:0])
    with h5py.File(tmp_path / "run.h5") as file:
        assert np.array_equal(file["nll"], LOSSES)
        assert list(file["doc"].asstr()) == list("aaaééé")
        assert (file.attrs["train_length"], "seed" in file.attrs) == (16, False)
    in_memory = et.Dump(nll=LOSSES, doc=list("aaaééé"))
    assert et.curve(tmp_path / "run.h5").runs[0].bins == et.curve(in_memory).runs[0].bins
    with pytest.raises(et.InputError, match="closed"):
        dump.append(nll=LOSSES)


@pytest.mark.parametrize("lengths", [[40, 56], [1, 95], [1], [1, 1]])
def test_a_name_may_serve_a_stretch_of_scores(tmp_path, lengths):
    """The first document goes on in a second batch, as it does where the scorer cuts its batches."""
    nll, docs = LOSSES.ravel()[: sum(lengths)], ["a", "b"][: len(lengths)]
    pos = np.concatenate([np.arange(each) + 2 for each in lengths])
    with et.Writer(tmp_path / "run.h5") as dump:
        dump.append(nll=nll[:1], pos=np.array([1]), context=np.array([1]), doc=["a"], length=[1])
        dump.append(nll=nll, pos=pos, context=pos, doc=docs, length=lengths)
    every = dict(nll=np.r_[nll[:1], nll], pos=np.r_[1, pos], context=np.r_[1, pos])
    table = et.Dump(**every, doc=["a", *np.repeat(docs, lengths)])
    assert et.curve(tmp_path / "run.h5").runs[0].bins == et.curve(table).runs[0].bins
    assert et.ppl(tmp_path / "run.h5").runs[0].documents == len(docs)


@pytest.mark.parametrize("lengths", [[40, 55], [40, 57], [-4, 100]])
def test_stretches_must_add_up_to_the_scores(tmp_path, lengths):
    with pytest.raises(et.InputError, match="has 2 rows"), et.Writer(tmp_path / "run.h5") as dump:
        dump.append(nll=LOSSES.ravel(), doc=["a", "b"], length=lengths)


def test_batches_padded_to_their_own_longest_row(tmp_path):
    lengths = [[3, 5], [16, 2], [4, 4]]
    with et.Writer(tmp_path / "run.h5", width=16) as dump:
        for index, pair in enumerate(lengths):
            mask = np.arange(max(pair) + 1) <= np.array(pair)[:, None]
            rows = np.arange(2) + 2 * index
            dump.append(nll=LOSSES[rows, : max(pair)], attention_mask=mask, doc=rows)
    real = np.arange(16) < np.ravel(lengths)[:, None]
    run = et.ppl(tmp_path / "run.h5").runs[0]
    assert (run.tokens, run.nll) == (real.sum(), pytest.approx(LOSSES[real].mean(dtype=float)))


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ({"nll": np.float32(2.5)}, "reduction='none'"),
        ({"nll": LOSSES}, "width="),
        ({"loss": LOSSES[:, :8]}, "loss"),
    ],
)
def test_a_failure_keeps_the_old_file(tmp_path, batch, message):
    (tmp_path / "run.h5").write_text("old")
    with pytest.raises(et.InputError, match=message), et.Writer(tmp_path / "run.h5") as dump:
        dump.append(nll=LOSSES[:, :8])
        dump.append(**batch)
    assert os.listdir(tmp_path) == ["run.h5"]
    assert (tmp_path / "run.h5").read_text() == "old"


def test_a_forgotten_writer_says_so(tmp_path):
    with pytest.warns(UserWarning, match="never closed"):
        et.Writer(tmp_path / "run.h5").append(nll=LOSSES)
    assert not os.listdir(tmp_path)


def test_a_killed_run_leaves_nothing_that_is_read(tmp_path):
    script = """if True:
        import os, numpy, earlytok
        with earlytok.Writer("run.h5") as dump:
            dump.append(nll=numpy.ones((4000, 512), "f4"))
            os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    for path in {tmp_path / "run.h5", tmp_path, *tmp_path.iterdir()}:
        with pytest.raises(et.Error):
            et.ppl(path)


def test_measures_are_written_beside_losses_and_padded_with_them(tmp_path):
    kl, agree = LOSSES / 100, LOSSES < 3
    with et.Writer(tmp_path / "run.h5", reference="big") as dump:
        dump.append(nll=LOSSES, kl=kl, agree=agree, rank=np.ones((6, 16), int))
        dump.append(nll=LOSSES[:1, :4], kl=kl[:1, :4], agree=agree[:1, :4], rank=np.ones((1, 4), int))
    for name, values in {"kl": kl, "agree": agree, "rank": np.ones((6, 16))}.items():
        metrics = et.curve(tmp_path / "run.h5", measure=name).metrics()
        assert metrics[name] == pytest.approx(np.append(values, values[0, :4]).mean())
        assert metrics[f"{name}_9_16"] == pytest.approx(values[:, 8:].mean())
        assert (f"{name}_p99" in metrics) == (name != "agree")
    assert et.curve(et.Dump(kl=kl), measure="kl").runs[0].mean == pytest.approx(kl.mean())

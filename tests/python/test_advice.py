"""Remedies that lead from the command to the Python package give the right number when followed."""

import earlytok as et
import numpy as np
import pytest

LOSSES = np.arange(1, 25).reshape(3, 8) / 8


def save_tensors(path):
    torch = pytest.importorskip("torch")
    torch.save({"nll": torch.tensor(LOSSES)}, path)


def assert_right(earlytok):
    (run,) = earlytok.json("ppl", "run.h5")["runs"]
    assert (run["tokens"], run["nll"]) == (LOSSES.size, pytest.approx(LOSSES.mean()))


def test_converting_a_path(earlytok, tmp_path):
    save_tensors(tmp_path / "a.pt")
    assert "earlytok.convert(PATH, 'run.h5')" in earlytok.refusal("ppl", "a.pt")
    et.convert(tmp_path / "a.pt", tmp_path / "run.h5")
    assert_right(earlytok)


def test_converting_ragged_arrays(earlytok, tmp_path):
    np.save(tmp_path / "a.npy", np.array(np.split(LOSSES.ravel(), [5, 12]), object))
    assert "pass it to earlytok.convert" in earlytok.refusal("ppl", "a.npy,nll")
    et.convert({"nll": np.load(tmp_path / "a.npy", allow_pickle=True)}, tmp_path / "run.h5")
    assert_right(earlytok)


def test_a_writer_s_width(earlytok, tmp_path):
    def write(**options):
        with et.Writer(tmp_path / "run.h5", **options) as dump:
            dump.append(nll=LOSSES[:1].reshape(2, 4))
            dump.append(nll=LOSSES[1:])

    with pytest.raises(et.InputError, match="the largest as width="):
        write()
    write(width=8)
    assert_right(earlytok)

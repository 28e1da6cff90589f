"""Rewriting a dump as native HDF5 or CSV."""

import json
import resource
import signal

import h5py
import numpy as np
import pytest
from array_dumps import columns, losses, scores, table

OUTPUTS = ["out.h5", "out.csv"]


@pytest.mark.parametrize("output", OUTPUTS)
def test_nothing_is_lost(earlytok, output):
    arrays = {
        "logprob": [[-0.1, -1 / 3, -2], [-1e-30, -5, -6], [-7, -8, -9]],
        "doc": ['a "b", c', 'a "b", c', "=1+1"],
        "start": [0, 1, 0],
        "token": [[" the", ",", "\n"], [",", "\n", "=A1"], ["7", "é", "'"]],
        "bytes": [[4, 1, 1], [1, 1, 3], [1, 2, 1]],
        "group": ["web", "web", "code"],
    }
    np.savez(earlytok.folder / "run.npz", **arrays)
    earlytok.run("convert", "run.npz", "-o", output)
    rows = table(earlytok, output)
    assert rows == table(earlytok, "run.npz")
    assert sorted(-float(row["nll"]) for row in rows) == sorted(np.ravel(arrays["logprob"]))
    assert rows[0] == {
        "doc": 'a "b", c',
        "pos": "1",
        "context": "1",
        "nll": "0.1",
        "token": " the",
        "bytes": "4",
        "group": "web",
    }


@pytest.mark.parametrize("output", OUTPUTS)
def test_every_protocol_in_a_dump_survives(earlytok, output):
    nll = losses(1200, 16)
    nll[np.arange(1200)[:, None] * 4 + np.arange(16) >= 4800] = np.nan
    np.savez(earlytok.folder / "run.npz", nll=nll, start=np.arange(1200) * 4)
    earlytok.run("convert", "run.npz", "-o", output)
    for keys in ("", ",at=all", ",at=8/4"):
        before, after = (
            earlytok.json("curve", dump + keys)["runs"][0]["bins"] for dump in ("run.npz", output)
        )
        assert [(b["tokens"], b["nll"]) for b in after] == [(b["tokens"], b["nll"]) for b in before]


def test_a_selected_protocol_is_written_alone(earlytok):
    np.savez(earlytok.folder / "run.npz", nll=[[1.0, 2, 3, 4], [5, 6, np.nan, np.nan]], start=[0, 2])
    assert scores(earlytok, "run.npz,at=2") == [
        ("0", 1, 1, 1),
        ("0", 2, 2, 2),
        ("0", 3, 1, 5),
        ("0", 4, 2, 6),
    ]


def test_float32_is_used_only_if_every_score_fits(earlytok):
    nll = losses(400_000).astype(np.float64)
    np.save(earlytok.folder / "run.npy", nll)
    assert columns(earlytok, "run.npy,nll")["nll"].dtype == np.float32
    nll[-1] = 0.1
    np.save(earlytok.folder / "run.npy", nll)
    assert np.array_equal(columns(earlytok, "run.npy,nll")["nll"], nll)


def test_a_late_named_document(earlytok):
    np.savez(earlytok.folder / "run.npz", nll=losses(400_001), lengths=[400_000, 1], doc=["7", "last"])
    found = columns(earlytok, "run.npz")
    assert (found["doc"].tolist(), found["length"].tolist()) == ([b"7", b"last"], [400_000, 1])


def test_metadata_is_kept(earlytok):
    np.save(earlytok.folder / "run.npy", losses(9))
    earlytok.run("convert", "run.npy,nll,window=4,stride=2,model=tiny,train_length=4,seed=1", "-o", "out.h5")
    with h5py.File(earlytok.folder / "out.h5") as file:
        kept = {name: file.attrs[name] for name in ("earlytok_format", "window", "stride", "model", "seed")}
    assert kept == {"earlytok_format": 1, "window": 4, "stride": 2, "model": "tiny", "seed": "1"}


@pytest.mark.parametrize("output", OUTPUTS)
def test_zeros_that_were_kept_need_no_key_afterwards(earlytok, output):
    np.save(earlytok.folder / "run.npy", np.r_[1.0, np.zeros(9)])
    earlytok.run("convert", "run.npy,nll,zeros=keep", "-o", output)
    assert earlytok.json("ppl", output)["runs"][0]["tokens"] == 10


def test_metadata_survives_csv(earlytok):
    model = 'a, "b";\t=1&c%20 é'
    arrays = {"nll": losses(3), "token": ['"\n', "b", "c"], "group": ["x\ny"] * 3}
    np.savez(earlytok.folder / "run.npz", **arrays)
    dump = "run.npz,protocol=lm-eval,window=2,train_length=2,prefixes=no"
    earlytok.run("convert", dump, "--model", model, "-o", "direct.h5")
    earlytok.run("convert", dump, "--model", model, "-o", "out.csv")
    earlytok.run("convert", "out.csv", "-o", "out.h5")
    with h5py.File(earlytok.folder / "direct.h5") as direct, h5py.File(earlytok.folder / "out.h5") as file:
        assert dict(file.attrs) == dict(direct.attrs)
        assert (file.attrs["model"], file.attrs["earlytok_protocol"]) == (model, "lm-eval")
    assert table(earlytok, "out.csv") == table(earlytok, dump)


def test_ids_that_restart_in_each_shard_stay_apart(earlytok):
    (earlytok.folder / "run").mkdir()
    for shard in range(2):
        np.savez(earlytok.folder / f"run/rank{shard}.npz", nll=[shard + 1.0], doc=[0])
    assert scores(earlytok, "run,ids=per-shard") == [("0", 1, None, 1), ("1", 1, None, 2)]


@pytest.mark.parametrize("output", OUTPUTS)
def test_shuffled_rows_are_written_once(earlytok, output):
    order = np.random.default_rng(0).permutation(100_000)
    np.savez(earlytok.folder / "run.npz", nll=losses(100_000)[order], pos=order + 1)
    earlytok.run("convert", "run.npz", "-o", output)
    assert np.array_equal(columns(earlytok, output)["nll"], losses(100_000))


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, 700_000))


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("fault", ["full disk", "bad score"])
def test_a_failure_leaves_the_old_file(earlytok, output, fault):
    nll = losses(400_000)
    nll[-1] = np.inf if fault == "bad score" else 1
    np.save(earlytok.folder / "run.npy", nll)
    (earlytok.folder / output).write_text("old")
    options = {"preexec_fn": limit_file_size} if fault == "full disk" else {}
    message = earlytok.refusal("convert", "run.npy,nll", "-o", output, **options)
    assert ("cannot write" if fault == "full disk" else "not finite") in message
    assert (earlytok.folder / output).read_text() == "old"
    assert sorted(path.name for path in earlytok.folder.iterdir()) == [output, "run.npy"]


def test_other_formats_are_not_written_under_a_false_name(earlytok):
    np.save(earlytok.folder / "run.npy", losses(3))
    assert ".h5 or .csv" in earlytok.refusal("convert", "run.npy,nll", "-o", "out.parquet")


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_log_with_no_context_takes_a_window_afterwards(earlytok, output):
    (earlytok.folder / "run.log").write_text(
        "0 a [-5.000000]\tb [-2.000000]\n1 c [-3.000000]\td [-1.000000]\n"
    )
    earlytok.run("convert", "run.log", "-o", output)
    assert [score[2:] for score in scores(earlytok, f"{output},window=2")] == [(1, 5), (2, 2), (1, 3), (2, 1)]


def test_a_context_past_two_billion_survives(earlytok):
    (earlytok.folder / "far.csv").write_text("doc,pos,context,nll\n0,3000000000,3000000000,1.5\n")
    earlytok.run("convert", "far.csv", "-o", "far.h5")
    assert scores(earlytok, "far.h5") == [("0", 3_000_000_000, 3_000_000_000, 1.5)]


@pytest.mark.parametrize("output", OUTPUTS)
def test_the_further_fields_survive(earlytok, output):
    kl = np.zeros(400_000)
    kl[[1, 2, -1]] = 0.5, np.nan, 0.1  # Only the last needs float64.
    fields = {"kl": kl, "agree": np.arange(400_000) % 2 == 0, "entropy": losses(400_000)}
    np.savez(earlytok.folder / "run.npz", nll=losses(400_000), doc=np.arange(400_000) // 1000, **fields)
    earlytok.run("convert", "run.npz", "-o", output)
    found = columns(earlytok, output)
    for name, values in fields.items():
        assert np.array_equal(found[name], values, equal_nan=True)
    assert [found[name].dtype for name in ("nll", "kl", "entropy")] == [np.float32, np.float64, np.float32]


@pytest.mark.parametrize("output", OUTPUTS)
def test_names_that_spell_one_number_stay_apart(earlytok, output):
    names = ["1", "1.0", "1.00", "01", "'1.0", "''1.0", "-1", "-1.0", "+1.0", "'-1.0", "1.5", "1.0e0", "'a"]
    records = [json.dumps({"doc": name, "group": name, "nll": [1 + i]}) for i, name in enumerate(names)]
    (earlytok.folder / "run.jsonl").write_text("\n".join(records))
    earlytok.run("convert", "run.jsonl", "-o", output)
    assert earlytok.json("ppl", output)["runs"][0]["documents"] == len(names)
    found = columns(earlytok, output)
    assert found["doc"].astype(str).tolist() == found["group"].astype(str).tolist() == names


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_window_that_no_document_fills_is_kept(earlytok, output):
    np.save(earlytok.folder / "run.npy", losses(40))
    earlytok.run("convert", "run.npy,nll,window=64", "-o", output)
    assert earlytok.json("ppl", output)["runs"][0]["window"] == 64

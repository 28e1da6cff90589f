"""Arrays, lists and tables as dumps."""

import tracemalloc

import earlytok as et
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

LOSSES = np.random.default_rng(0).integers(8, 64, (6, 16)) / 8
RAGGED = [row[: 3 + index] for index, row in enumerate(LOSSES)]
NAMES = ["a", "b", "é", "007", "7", "NA"]


def summary(dump, **keys):
    run = et.ppl(dump, **keys).runs[0]
    return run.tokens, run.documents, run.nll


def expected(values, documents):
    flat = np.concatenate(values)
    return len(flat), documents, pytest.approx(flat.mean(), abs=1e-12)


@pytest.mark.parametrize(
    "array",
    [
        *(LOSSES.astype(kind) for kind in ("f2", "f4", "f8", ">f4", np.longdouble)),
        np.asfortranarray(LOSSES),
        np.repeat(LOSSES, 2, axis=1)[:, ::2],
        np.frombuffer(b"x" + LOSSES.tobytes(), offset=1).reshape(LOSSES.shape),
    ],
)
def test_any_type_and_order(array):
    first_bin = et.curve(array, nll=True).runs[0].bins[0]
    assert (first_bin.tokens, first_bin.nll) == (6, pytest.approx(LOSSES[:, 0].mean()))
    assert summary(et.Dump(logprob=-array, doc=NAMES)) == expected(LOSSES, 6)


def test_a_contiguous_array_is_not_copied():
    losses = np.ones((2000, 1000), np.float32)
    dump = et.Dump(nll=losses)
    losses += 1
    tracemalloc.start()
    try:
        assert summary(dump)[2] == summary(losses, nll=True)[2] == 2
        assert tracemalloc.get_traced_memory()[1] < losses.nbytes / 20
    finally:
        tracemalloc.stop()


def test_masks():
    real = np.arange(16) < np.array([len(row) for row in RAGGED])[:, None]
    assert summary(et.Dump(nll=LOSSES, loss_mask=real, doc=np.arange(6))) == expected(RAGGED, 6)
    assert summary(et.Dump(nll=np.ma.array(LOSSES, mask=~real), doc=range(6))) == expected(RAGGED, 6)
    assert summary({"nll": LOSSES.tolist(), "length": real.sum(1), "doc": NAMES}) == expected(RAGGED, 6)


def test_a_list_is_a_document_and_implies_no_context():
    assert summary(RAGGED, nll=True) == expected(RAGGED, 6)
    assert summary([[1, 2], None, [4.5]], nll=True) == summary({"nll": [[1, 2], [], [4.5]]}) == (3, 2, 2.5)
    assert summary({"nll": [[1, 2], [3]]}) == (3, 2, 2)
    assert summary(LOSSES.tolist(), nll=True) == expected(LOSSES, 6)
    assert summary({"logprob": [[None, *-row] for row in RAGGED] + [[]]}) == expected(RAGGED, 6)
    assert summary(
        [{"loss": list(row), "doc_id": name} for row, name in zip(RAGGED, NAMES, strict=True)]
    ) == (expected(RAGGED, 6))
    with pytest.raises(et.InputError, match="window="):
        et.curve({"nll": RAGGED})
    assert et.curve({"nll": RAGGED, "window": 4}).runs[0].bins[-1].to == 4
    assert et.curve({"nll": RAGGED, "window": 4}, window=2).runs[0].bins[-1].to == 2


def tables():
    per_token = pd.DataFrame({"doc_id": NAMES, "loss": RAGGED, "when": pd.Timestamp(0)}).explode("loss")
    nested = pd.DataFrame({"doc": NAMES, "logprobs": [-row for row in RAGGED], "tags": [["x"], []] * 3})
    nullable = pd.DataFrame({"doc": NAMES, "nll": [[None, *row] for row in RAGGED]}).explode("nll")
    return [
        per_token,
        per_token.astype({"loss": "float32", "doc_id": "category"}),
        per_token.set_index("doc_id"),
        nested,
        nullable.astype({"nll": "Float64", "doc": "string"}),
        pa.Table.from_pandas(nested),
    ]


@pytest.mark.parametrize("table", tables())
def test_tables_and_parquet(table, tmp_path):
    assert summary(table) == expected(RAGGED, 6)
    (table if isinstance(table, pd.DataFrame) else table.to_pandas()).to_parquet(tmp_path / "a,b.parquet")
    et.convert(tmp_path / "a,b.parquet", tmp_path / "run.h5", window=4)
    et.convert(table, tmp_path / "run.csv")
    assert summary(tmp_path / "run.h5") == summary(tmp_path / "run.csv") == expected(RAGGED, 6)
    assert set(pd.read_csv(tmp_path / "run.csv", dtype=str, keep_default_na=False)["doc"]) == set(NAMES)
    bins = et.curve(f"{tmp_path}/a,b.parquet,window=4").runs[0].bins
    assert bins == et.curve(tmp_path / "run.h5").runs[0].bins


def test_keys_name_columns():
    frame = pd.DataFrame({"other": [[1.0]] * 6, "mine": RAGGED, "book": NAMES})
    assert summary(et.Dump(frame, nll="mine", doc="book")) == expected(RAGGED, 6)
    assert summary(frame, nll="mine", doc="book") == expected(RAGGED, 6)
    assert summary(frame.explode("mine"), nll="mine", doc="book") == expected(RAGGED, 6)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (LOSSES, "nll"),
        ({"nll": np.ones((2, 3, 4))}, "shape"),
        ({"nll": [LOSSES, LOSSES]}, "more than one dimension"),
        ({"nll": LOSSES, "doc": np.arange(5)}, "does not fit"),
        ({"nll": np.empty(0)}, "no scores"),
        ({"nll": 1.5}, "no scores"),
        ({"nll": [[1.5], 2.5]}, "both lists and single values"),
        (pd.DataFrame([[1.0, 2.0]], columns=["nll", "nll"]), "same name"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(et.InputError, match=message):
        et.ppl(source)


def test_a_cut_parquet_file(tmp_path):
    path = tmp_path / "run.parquet"
    tables()[0].to_parquet(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(et.InputError, match="not a whole Parquet file"):
        et.convert(path, tmp_path / "run.h5")


def test_a_folder_of_parquet_is_read_in_order_and_must_be_whole(tmp_path):
    folder = tmp_path / "run.parquet"
    folder.mkdir()
    for part in range(12):
        pd.DataFrame({"nll": [part + 1.0]}).to_parquet(folder / f"part-{part}.parquet")
    (folder / "_SUCCESS").touch()
    bins = et.curve(folder, window="full", bins=1).runs[0].bins
    assert [row.nll for row in bins] == list(range(1, 13))
    (folder / "part-4.parquet").unlink()
    with pytest.raises(et.InputError, match="shard 4 of the numbered set is missing"):
        et.ppl(folder)

"""HDF5 files as h5py writes them."""

import gzip

import h5py
import numpy as np
import pytest
from array_dumps import NAN, columns, losses, save_hdf5, scores, table


@pytest.fixture
def path(earlytok):
    return earlytok.folder / "run.h5"


def values(earlytok, dump="run.h5", **options):
    return [score[3] for score in scores(earlytok, dump, **options)]


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("<f4", {}),
        (">f8", {}),
        (">f2", {"compression": "gzip", "shuffle": True}),
        ("<f4", {"chunks": (1000, 3), "compression": "gzip", "shuffle": True, "fletcher32": True}),
        ("<f8", {"chunks": (700, 130), "compression": "lzf"}),
        ("<f4", {"chunks": (1, 130)}),
        ("<f4", {"chunks": (512, 130)}),
        ("<f4", {"chunks": (333, 50), "fletcher32": True}),
        ("<f4", {"chunks": (900, 7), "scaleoffset": 4}),
    ],
)
def test_types_chunks_and_filters(earlytok, path, dtype, options):
    nll, tokens = losses(1501, 130), np.random.default_rng(1).integers(0, 50_000, (1501, 131))
    with h5py.File(path, "w", userblock_size=1024) as file:
        file.create_dataset("nll", data=nll.astype(dtype), **options)
        file.create_dataset("input_ids", data=tokens.astype(">i4"), compression="gzip", shuffle=True)
    found = columns(earlytok, "run.h5", "--threads", 3)
    assert np.allclose(found["nll"], nll.ravel(), rtol=0, atol=1e-4 if "scaleoffset" in options else 0)
    assert np.array_equal(found["token"], tokens[:, 1:].ravel())


def test_the_latest_file_format(earlytok, path):
    with h5py.File(path, "w", libver=("v110", "v110")) as file:
        file.create_dataset("a/b/loss", data=[1.0, 2, 3], maxshape=(None,), chunks=(2,), compression="gzip")
    assert values(earlytok) == [1, 2, 3]


@pytest.mark.parametrize("compression", [None, "gzip", "lzf"])
def test_variable_length_rows_and_text(earlytok, path, compression):
    rows = [losses(1 + i % 7, seed=i) for i in range(300)]
    with h5py.File(path, "w") as file:
        nll = file.create_dataset("nll", (300,), h5py.vlen_dtype(np.float32), compression=compression)
        ids = file.create_dataset("input_ids", (300,), h5py.vlen_dtype(np.int64), compression=compression)
        for i, row in enumerate(rows):
            nll[i], ids[i] = row, np.arange(len(row) + 1)
        file.create_dataset("doc", data=[f"é{i}" for i in range(300)], compression=compression)
    found = [(row["doc"], float(row["nll"]), int(row["token"])) for row in table(earlytok, "run.h5")]
    assert found == [(f"é{i}", value, j + 1) for i, row in enumerate(rows) for j, value in enumerate(row)]


def test_text_that_fills_its_width(earlytok, path):
    with h5py.File(path, "w") as file:
        file["nll"], file["token"] = [1.0, 2], np.array([b"abcd", b"e"])
    assert [row["token"] for row in table(earlytok, "run.h5")] == ["abcd", "e"]


def test_attributes_are_metadata(earlytok, path):
    with h5py.File(path, "w") as file:
        file["nll"] = [1.0, 2, 3]
        file.attrs.update(window=2.0, stride=np.int8(1), model=np.bytes_("tiny"), shape=[1, 2], other=True)
    assert [score[2] for score in scores(earlytok, "run.h5")] == [1, 2, 2]
    assert earlytok.json("ppl", "run.h5")["runs"][0]["tokens"] == 3


def test_a_newer_format_is_refused(earlytok, path):
    with h5py.File(path, "w") as file:
        file["nll"] = [1.0]
        file.attrs["earlytok_format"] = 2
    assert "newer earlytok" in earlytok.refusal("ppl", "run.h5")


@pytest.mark.parametrize("dtype", ["V2", "u2", "i2"])
def test_bfloat16_is_never_guessed(earlytok, path, dtype):
    save_hdf5(path, {"nll": np.array([0x3FC0, 0x4020], np.uint16).view(dtype)})
    assert "dtype=bfloat16" in earlytok.refusal("ppl", "run.h5")
    assert values(earlytok, "run.h5,dtype=bfloat16") == [1.5, 2.5]


@pytest.mark.parametrize(
    "options",
    [{"chunks": (2, 4)}, {"chunks": (2, 4), "fillvalue": NAN}, {"chunks": (2, 2), "scaleoffset": 2}],
)
def test_rows_that_were_never_written_are_refused(earlytok, path, options):
    with h5py.File(path, "w") as file:
        file.create_dataset("nll", (6, 4), "f4", **options)[:4] = 1
    assert "row 5: 'nll' was never written" in earlytok.refusal("ppl", "run.h5")


def test_a_dataset_that_was_never_written_is_refused(earlytok, path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("nll", (6, 4), "f4")
    assert "never written" in earlytok.refusal("ppl", "run.h5")


def test_short_rows_may_leave_chunks_unwritten(earlytok, path):
    with h5py.File(path, "w") as file:
        file.create_dataset("nll", (1, 6), "f4", chunks=(1, 2))[0, :2] = 1
    assert "never written" in earlytok.refusal("ppl", "run.h5")
    with h5py.File(path, "a") as file:
        file["length"] = [2]
    assert values(earlytok) == [1, 1]
    with h5py.File(path, "w") as file:
        file.create_dataset("nll", (1, 6), "f4", chunks=(1, 2), fillvalue=NAN)[0, :2] = 1
    assert values(earlytok) == [1, 1]


def test_a_cut_file_is_refused_without_a_stack_trace(earlytok, path):
    save_hdf5(path, {"nll": losses(1000)})
    path.write_bytes(path.read_bytes()[:-100])
    message = earlytok.refusal("ppl", "run.h5")
    assert "incomplete" in message
    assert "HDF5-DIAG" not in message


@pytest.mark.parametrize("options", [{"compression": "gzip"}, {"fletcher32": True}])
def test_a_damaged_chunk_is_refused(earlytok, path, options):
    save_hdf5(path, {"nll": losses(1000)}, **options)
    with h5py.File(path) as file:
        offset = file["nll"].id.get_chunk_info(0).byte_offset
    damaged = bytearray(path.read_bytes())
    damaged[offset + 40] ^= 1
    path.write_bytes(damaged)
    assert "damaged" in earlytok.refusal("ppl", "run.h5")


@pytest.mark.parametrize("size", [200, 4000])
def test_a_plain_chunk_of_the_wrong_size_is_refused(earlytok, path, size):
    with h5py.File(path, "w", libver="earliest") as file:
        file.create_dataset("nll", data=np.ones(200, "<f4"), chunks=(100,))
    # A key of the index is a chunk's size, its skipped filters and its corner.
    key, damaged = (np.array([each, 0, 100, 0], "<u4").tobytes() for each in (400, size))
    assert path.read_bytes().count(key) == 1
    path.write_bytes(path.read_bytes().replace(key, damaged))
    assert "damaged" in earlytok.refusal("ppl", "run.h5")


def test_a_file_that_is_being_written_is_refused(earlytok, path):
    with h5py.File(path, "w") as file:
        file["nll"] = [1.0]
        file.flush()
        assert "open for writing" in earlytok.refusal("ppl", "run.h5")


def test_an_enormous_chunk_is_refused(earlytok, path):
    with h5py.File(path, "w") as file:
        file.create_dataset("nll", (1 << 28,), "f4", chunks=(1 << 28,), compression="gzip")
    assert "limit is 256 MiB" in earlytok.refusal("ppl", "run.h5")


def test_a_missing_filter_is_named(earlytok, path):
    with h5py.File(path, "w") as file:
        nll = file.create_dataset("nll", (2,), "f4", compression=32123, allow_unknown_filter=True)
        nll.id.write_direct_chunk((0,), b"12345678")
    assert "filter 32123" in earlytok.refusal("ppl", "run.h5")


def add_link(file):
    file["nll"] = h5py.ExternalLink("source.h5", "/run/nll")


def add_group_link(file):
    file["linked"] = h5py.ExternalLink("source.h5", "/run")


def add_soft_link(file):
    add_group_link(file)
    file["nll"] = h5py.SoftLink("/linked/nll")


def add_virtual(file):
    layout = h5py.VirtualLayout((2,), "f4")
    layout[:] = h5py.VirtualSource("source.h5", "/run/nll", (2,))
    file.create_virtual_dataset("nll", layout)


def add_external_storage(file):
    file.create_dataset("nll", (2,), "f4", external=[("source.raw", 0, 8)])


@pytest.mark.parametrize("add", [add_link, add_group_link, add_virtual, add_external_storage])
def test_other_files_are_opened_only_on_request(earlytok, add):
    folder = earlytok.folder / "dumps"
    folder.mkdir()
    save_hdf5(folder / "source.h5", {"run/nll": np.float32([1, 2])})
    np.float32([1, 2]).tofile(folder / "source.raw")
    with h5py.File(folder / "run.h5", "w") as file:
        add(file)
    assert "links=follow" in earlytok.refusal("ppl", "dumps/run.h5")
    assert values(earlytok, "dumps/run.h5,links=follow") == [1, 2]
    (folder / "source.h5").unlink()
    (folder / "source.raw").write_bytes(b"1234")
    assert "missing" in earlytok.refusal("ppl", "dumps/run.h5,links=follow")


def test_a_soft_link_does_not_lead_to_another_file(earlytok, path):
    save_hdf5(earlytok.folder / "source.h5", {"run/nll": [1.0]})
    with h5py.File(path, "w") as file:
        add_soft_link(file)
    assert "links=follow" in earlytok.refusal("ppl", "run.h5")


def test_standard_input_but_not_gzip(earlytok, path):
    save_hdf5(path, {"nll": [1.0, 2]}, compression="gzip")
    assert values(earlytok, "-", input=path.read_bytes()) == [1, 2]
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert "decompress" in earlytok.refusal("ppl", "run.h5")


@pytest.mark.parametrize("options", [{}, {"compression": "gzip", "shuffle": True}])
def test_a_table_of_records(earlytok, path, options):
    kinds = [("doc", h5py.string_dtype()), ("pos", ">i2"), ("nll", "f4"), ("token", "S2")]
    save_hdf5(path, {"scores": np.array([("a", 5, 1.5, b"xy"), ("b", 6, 2.5, b"z")], kinds)}, **options)
    assert table(earlytok, "run.h5") == [
        {"doc": "a", "pos": "5", "nll": "1.5", "token": "xy"},
        {"doc": "b", "pos": "6", "nll": "2.5", "token": "z"},
    ]


@pytest.mark.parametrize(
    ("name", "cause"), [("sentence/0/predictions", "vocabulary"), ("df/block0_values", "pandas")]
)
def test_other_programs_matrices_are_not_taken_for_windows(earlytok, path, name, cause):
    save_hdf5(path, {name: -losses(3, 4)})
    assert cause in earlytok.refusal("ppl", "run.h5,logprob")

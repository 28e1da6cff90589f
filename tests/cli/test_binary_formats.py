"""NumPy, safetensors and llama.cpp files."""

import zipfile

import h5py
import numpy as np
import pytest
from array_dumps import columns, losses, save_hdf5, save_llama_cpp, save_safetensors, scores, table


@pytest.mark.parametrize("dtype", ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8", "u1", ">i4"])
def test_npy_types(earlytok, dtype):
    np.save(earlytok.folder / "run.npy", np.array([1, 2, 3], dtype))
    assert [score[3] for score in scores(earlytok, "run.npy,nll")] == [1, 2, 3]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(earlytok, version):
    with open(earlytok.folder / "run.npy", "wb") as file:
        np.lib.format.write_array(file, -np.ones(3), version)
    assert earlytok.json("ppl", "run.npy,logprob")["runs"][0]["nll"] == 1


@pytest.mark.parametrize("shape", [(3000, 70), (3, 50_000)])
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_fortran_order(earlytok, save, shape):
    nll = losses(*shape)
    save(earlytok.folder / "run.npz", nll=np.asfortranarray(nll))
    assert np.array_equal(columns(earlytok, "run.npz")["nll"], nll.ravel())


def test_a_compressed_member_of_many_blocks(earlytok):
    nll = losses(1000, 1001).astype(np.float64)
    archive = zipfile.ZipFile(earlytok.folder / "run.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("nll.npy", "w") as member:
        np.save(member, nll)
    assert np.array_equal(columns(earlytok, "run.npz", "--threads", 4)["nll"], nll.ravel())


def test_an_array_for_each_document(earlytok):
    np.savez(earlytok.folder / "run.npz", *[np.ones(i + 1) for i in range(12)])
    assert [row["doc"] for row in table(earlytok, "run.npz,nll") if row["pos"] == "1"] == [
        str(i) for i in range(12)
    ]


def test_bare_values_have_no_sign(earlytok):
    np.save(earlytok.folder / "run.npy", np.ones(3))
    assert "nll or logprob" in earlytok.refusal("ppl", "run.npy")


def test_pickles_are_refused_with_a_way_out(earlytok):
    ragged = np.array([np.ones(2), np.ones(3)], object)
    np.save(earlytok.folder / "run.npy", ragged)
    np.savez(earlytok.folder / "run.npz", nll=ragged)
    with zipfile.ZipFile(earlytok.folder / "run.pt", "w") as archive:
        archive.writestr("run/data.pkl", b"\x80\x02.")
    for dump in ("run.npy,nll", "run.npz", "run.pt"):
        assert "earlytok.convert" in earlytok.refusal("ppl", dump)


def test_arrays_saved_one_after_another_are_not_dropped(earlytok):
    with open(earlytok.folder / "run.npy", "wb") as file:
        np.save(file, np.ones(3))
        np.save(file, np.ones(3))
    assert "followed by more data" in earlytok.refusal("ppl", "run.npy,nll")


def spoil_checksum(path, member):
    with zipfile.ZipFile(path) as archive:
        checksum = archive.getinfo(f"{member}.npy").CRC.to_bytes(4, "little")
    path.write_bytes(path.read_bytes().replace(checksum, b"1234"))


@pytest.mark.parametrize("member", ["nll", "token", "group"])
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_member_with_the_wrong_checksum_is_refused(earlytok, save, member):
    count = 50_000
    save(earlytok.folder / "run.npz", nll=losses(count), token=np.arange(count), group=np.arange(count) % 3)
    spoil_checksum(earlytok.folder / "run.npz", member)
    assert "checksum" in earlytok.refusal("check", "run.npz")


def save_damaged(path, nll, labels):
    np.savez_compressed(path, nll=nll, labels=labels)
    spoil_checksum(path, "labels")


def save_pickled(path, nll, labels):
    np.savez(path, nll=nll, labels=labels.astype(object))


def save_in_two_files(path, nll, labels):
    with h5py.File(path, "w") as file:
        file["nll"] = nll
        file.create_dataset("labels", data=labels, external=path.with_suffix(".raw"))


@pytest.mark.parametrize(
    ("save", "cause"),
    [(save_damaged, "checksum"), (save_pickled, "pickled"), (save_in_two_files, "another file")],
)
def test_labels_that_cannot_be_read_are_not_passed_over(earlytok, save, cause):
    save(earlytok.folder / "run.npz", np.array([[9.0, 2, 2]]), np.array([[-100, 5, 6]]))
    assert cause in earlytok.refusal("ppl", "run.npz")
    assert earlytok.json("ppl", "run.npz,labels=none")["runs"][0]["tokens"] == 3


def test_safetensors_bfloat16_and_metadata(earlytok):
    bits = np.array([0x3FC0, 0x4020, 0x4020], np.uint16)
    save_safetensors(
        earlytok.folder / "run.st", {"nll": bits}, {"window": "2", "format": "pt"}, {"nll": "BF16"}
    )
    assert scores(earlytok, "run.st") == [("0", 1, 1, 1.5), ("0", 2, 2, 2.5), ("0", 3, 1, 2.5)]


def test_safetensors_whose_shape_and_size_differ_are_refused(earlytok):
    save_safetensors(earlytok.folder / "run.st", {"nll": losses(4)}, types={"nll": "F16"})
    assert "damaged" in earlytok.refusal("ppl", "run.st")


@pytest.fixture
def llama_cpp(earlytok):
    """Two chunks of 8 tokens, of which one target is clipped. Returns the tokens and the losses."""
    tokens = np.random.default_rng(0).integers(0, 3001, (2, 8))
    tokens[0, 5] = 3
    logprobs = -losses(2, 3, 3001).astype(np.float64)
    logprobs[1, 2, tokens[1, 7]] = -30
    save_llama_cpp(earlytok.folder / "run.kld", tokens, logprobs)
    nll = -np.take_along_axis(logprobs, tokens[:, 5:, None], 2).ravel()
    return tokens[:, 5:].ravel(), np.minimum(nll, 16 - logprobs[1, 2].max())


def test_llama_cpp_scores_the_second_half_of_each_chunk(earlytok, llama_cpp):
    tokens, nll = llama_cpp
    found = columns(earlytok, "run.kld")
    assert found["pos"].tolist() == [5, 6, 7, 13, 14, 15]
    assert found["context"].tolist() == [5, 6, 7] * 2
    assert np.array_equal(found["token"], tokens)
    assert found["nll"] == pytest.approx(nll, abs=2e-4)


@pytest.mark.usefixtures("llama_cpp")
def test_llama_cpp_s_limits_are_reported(earlytok):
    done = earlytok.run("ppl", "run.kld")
    said = " ".join((done.stdout + done.stderr).split())
    assert "1 of the scores had been clipped" in said
    assert "no early tokens" in said


@pytest.mark.usefixtures("llama_cpp")
@pytest.mark.parametrize("name", ["run.npy", "run.npz", "run.st", "run.kld"])
def test_a_cut_file_is_refused(earlytok, name):
    np.save(earlytok.folder / "run.npy", losses(100))
    np.savez(earlytok.folder / "run.npz", nll=losses(100))
    save_safetensors(earlytok.folder / "run.st", {"nll": losses(100), "other": losses(9)})
    path = earlytok.folder / name
    path.write_bytes(path.read_bytes()[:-4])
    assert "incomplete" in earlytok.refusal("ppl", f"{name},nll")


AWKWARD_RECORDS = np.dtype(
    [
        ("shape", "u1"),
        (("The document", "doc"), ">U3"),
        ("when", "M8[ns]"),
        ("extra", [("weight", "f8"), ("it's", "?")]),
        ("nll", ">f4"),
        ("token", "S4"),
    ],
    align=True,
)


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_structured_arrays(earlytok, save):
    records = np.zeros(150_000, AWKWARD_RECORDS)
    records["doc"] = np.repeat(["é", "b", "c"], 50_000)
    records["nll"] = losses(len(records))
    records["token"] = np.arange(len(records)) % 1000
    with open(earlytok.folder / "run", "wb") as file:
        save(file, records)
    found = columns(earlytok, "run")
    assert np.array_equal(found["nll"], records["nll"])
    assert np.array_equal(found["token"].astype("S4"), records["token"])
    assert earlytok.json("ppl", "run")["runs"][0]["documents"] == 3


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_of_records_is_windows(earlytok, order):
    records = np.zeros((2, 3), [("nll", "f4"), ("loss_mask", "?")], order=order)
    records["nll"], records["loss_mask"] = [[1, 2, 3], [4, 5, 6]], [[1, 1, 0], [0, 1, 1]]
    np.save(earlytok.folder / "run.npy", records)
    assert scores(earlytok, "run.npy") == [("0", 1, 1, 1), ("0", 2, 2, 2), ("0", 5, 2, 5), ("0", 6, 3, 6)]


def test_records_with_python_objects_are_refused(earlytok):
    np.save(earlytok.folder / "run.npy", np.zeros(2, [("nll", "f4"), ("note", "O")]))
    assert "pickled" in earlytok.refusal("ppl", "run.npy")


@pytest.mark.parametrize("save", [save_hdf5, lambda path, arrays: np.savez(path, **arrays)])
def test_records_for_each_of_many_documents(earlytok, save):
    arrays = {f"doc{i}": np.array([(i + 1, 3)], [("nll", "f4"), ("token", "i4")]) for i in range(40)}
    save(earlytok.folder / "run.npz", arrays)
    assert scores(earlytok, "run.npz") == sorted((f"doc{i}", 1, None, i + 1) for i in range(40))

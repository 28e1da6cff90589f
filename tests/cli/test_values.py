"""Values and settings that would give a wrong number if they were taken as they stand."""

import json
import struct

import h5py
import numpy as np
import pytest
from array_dumps import scores
from pytest import approx


def ppl(earlytok, dump):
    run = earlytok.json("ppl", dump)["runs"][0]
    return run["tokens"], run["nll"]


def findings(earlytok, *arguments):
    return " ".join(earlytok.json(*arguments)["findings"])


@pytest.mark.parametrize("member", ["nll", "loss_mask"])
def test_a_large_archive_has_its_checksums_verified(earlytok, member):
    path = earlytok.folder / "run.npz"
    np.savez(path, nll=np.full(1_200_000, 2.0), loss_mask=np.ones(1_200_000))
    assert ppl(earlytok, "run.npz") == (1_200_000, 2)
    content = bytearray(path.read_bytes())
    at = content.rindex(struct.pack("d", 2 if member == "nll" else 1))
    content[at : at + 8] = struct.pack("d", 4 if member == "nll" else 0)
    path.write_bytes(content)
    assert "wrong checksum" in earlytok.refusal("ppl", "run.npz")


@pytest.mark.parametrize("compression", [None, "gzip"])
@pytest.mark.parametrize("size", [1 << 15, 1 << 16, 1 << 22])
def test_a_user_block_of_any_size(earlytok, size, compression):
    with h5py.File(earlytok.folder / "run.h5", "w", userblock_size=size) as file:
        file.create_dataset("nll", data=[1.0, 2, 6], compression=compression)
    assert ppl(earlytok, "run.h5") == (3, 3)


@pytest.mark.parametrize(("span", "said"), [(16, "16 nats below"), (24, "24 nats below"), (9.37, None)])
def test_llama_cpp_s_clip_is_the_file_s(earlytok, span, said):
    """One window of four tokens scores the last, which has the lowest level."""
    header = b"_logits_" + struct.pack("3i4i", 4, 2, 1, 0, 0, 0, 1)
    (earlytok.folder / "run.kld").write_bytes(header + struct.pack("2f2H", span / 65535, -span, 65535, 0))
    assert ppl(earlytok, "run.kld") == (1, approx(span))
    found = findings(earlytok, "ppl", "run.kld")
    assert said in found if said else "clipped" not in found


@pytest.mark.parametrize(("bos", "expected"), [(False, [1, 4, 5, 2, 1, 5]), (True, [2, 5, 5, 2, 2, 6])])
def test_fairseq_trims_the_context_that_a_block_carries(earlytok, bos, expected):
    task = {"tokens_per_sample": 8, "add_bos_token": bos}
    settings = {"model": {"tokens_per_sample": 99}, "task": task, "eval_lm": {"context_window": 4}}
    sizes = [3, 2, 4, 7, 9, 1]
    blocks = [f"{block} " + "\t".join(["w [-1.000000]"] * size) for block, size in enumerate(sizes)]
    lines = [f"2027-01-02 10:00:00 | INFO | fairseq_cli.eval_lm | {line}\n" for line in [settings, *blocks]]
    (earlytok.folder / "run.log").write_text("".join(lines))
    contexts = [context for _, _, context, _ in scores(earlytok, "run.log")]
    assert [contexts[first] for first in np.cumsum([0, *sizes[:-1]])] == expected


def test_ppl_stride_enlarges_llama_cpp_s_window(earlytok):
    np.save(earlytok.folder / "a.npy", np.ones(1024))

    def contexts(keys):
        found = [score[2] for score in scores(earlytok, f"a.npy,nll,protocol=llama.cpp,{keys}")]
        return min(found), max(found)

    assert contexts("window=2048,stride=512") == (2304 - 512, 2303)
    message = earlytok.refusal("curve", "a.npy,nll,protocol=llama.cpp,window=512,stride=256")
    assert "640 or more" in message and "chunk=" in message
    assert contexts("window=512,stride=256,chunk=2304") == (2304 - 256, 2303)


@pytest.mark.parametrize("sentinels", [[100], [999, 999], [250.5] * 3, [999, 500, 999, 500]])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_far_outlier_is_a_sentinel(earlytok, sentinels, is_shuffled):
    """They lie in different pieces of the file."""
    random = np.random.default_rng(0)
    nll = random.exponential(2.5, 300_000)
    places = 7 + 70_000 * np.arange(len(sentinels))
    nll[places] = sentinels
    order = random.permutation(len(nll)) if is_shuffled else np.arange(len(nll))
    np.savez(earlytok.folder / "run.npz", nll=nll, pos=order + 1)
    message = earlytok.refusal("ppl", "run.npz")
    assert "sentinel" in message and any(f"row {place + 1}:" in message for place in places)
    rest = np.delete(nll, places)
    assert ppl(earlytok, "run.npz,invalid=skip") == (len(rest), approx(rest.mean()))
    assert ppl(earlytok, "run.npz,invalid=keep") == (len(nll), approx(nll.mean()))


@pytest.mark.parametrize(("mean", "count"), [(40, 500), (90, 200_000)])
def test_a_collapsed_float16_run_may_hold_100(earlytok, mean, count):
    nll = np.random.default_rng(0).normal(mean, mean / 6, count).astype(np.float16)
    nll[17] = 100
    np.savez(earlytok.folder / "run.npz", nll=nll)
    expected = (count, approx(nll.mean(dtype=float)))
    assert ppl(earlytok, "run.npz") == ppl(earlytok, "run.npz,invalid=skip") == expected
    np.savez(earlytok.folder / "run.npz", nll=np.r_[nll, 999, 999])
    assert "999" in earlytok.refusal("ppl", "run.npz")
    assert ppl(earlytok, "run.npz,invalid=skip") == expected


@pytest.mark.parametrize("name", ["run.jsonl", "run.csv", "run.npz"])
@pytest.mark.parametrize("size", [3, 1])
def test_bytes_that_replacement_characters_inflate(earlytok, name, size):
    run = {"token": ["ab", "\ufffd", "\ufffd", "語"], "nll": [1.0, 2, 3, 4], "bytes": [2, size, size, 3]}
    (earlytok.folder / "run.jsonl").write_text(json.dumps(run))
    lines = [run, *zip(*run.values(), strict=True)]
    (earlytok.folder / "run.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    np.savez(earlytok.folder / "run.npz", **run)
    assert ("2 tokens hold the replacement character" in findings(earlytok, "ppl", name)) == (size == 3)

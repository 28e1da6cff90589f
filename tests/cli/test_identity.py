"""Which document a score belongs to, and whether a run is all there."""

import json

import numpy as np
import pytest
from array_dumps import save_hdf5
from pytest import approx
from simulation import KNEE, Model, lengths, sample_windows, save, save_csv, score, take

BASE, CAND, SIZES = Model(seed=1, handicap=0.1), Model(seed=2), lengths(12)
LOSSES = np.random.default_rng(0).exponential(2, 60)
RECURRING = np.tile(np.repeat(["a", "b", "c"], 10), 2)


@pytest.mark.parametrize("name", ["run.csv", "run.npz", "run.jsonl", "rows.npz"])
def test_an_id_that_comes_again_needs_a_ruling(earlytok, name):
    path = earlytok.folder / name
    if name == "run.csv":
        save_csv(path, {"doc": RECURRING, "nll": LOSSES})
    elif name == "run.jsonl":
        path.write_text(
            "\n".join(json.dumps({"doc": d, "nll": v}) for d, v in zip(RECURRING, LOSSES, strict=True))
        )
    elif name == "run.npz":
        np.savez(path, doc=RECURRING, nll=LOSSES)
    else:
        np.savez(path, doc=RECURRING[::10], nll=LOSSES.reshape(6, 10))
    message = earlytok.refusal("ppl", name)
    for key, documents in (("ids=restart", 6), ("ids=continue", 3)):
        assert key in message
        run = earlytok.json("ppl", f"{name},{key}")["runs"][0]
        assert (run["documents"], run["tokens"], run["nll"]) == (documents, 60, approx(LOSSES.mean()))


def write_shards(folder, names, **attributes):
    folder.mkdir()
    for doc, name in enumerate(names):
        save_hdf5(folder / f"{name}.h5", {"doc": np.full(60, doc), "nll": LOSSES} | attributes)


@pytest.mark.parametrize(
    ("names", "lost"),
    [
        ([f"node{rank // 4}_rank{rank}" for rank in range(8)], 3),
        ([f"node{rank // 4}_rank{rank % 4}" for rank in range(8)], 7),
        ([f"rank{rank}_pid{4100 + 7 * rank}" for rank in range(4)], 2),
        ([f"job{91234 + 50 * part}_part{part}" for part in range(4)], 1),
        ([f"rank{rank}_{tag}" for rank, tag in enumerate(["ab1", "9f", "c"])], 0),
        ([f"w512_shard{part}_n{count}" for part, count in enumerate([5, 9, 7, 12])], 2),
    ],
)
def test_a_gap_in_any_number_of_the_names_is_found(earlytok, names, lost):
    write_shards(earlytok.folder / "run", names)
    assert earlytok.json("ppl", "run")["runs"][0]["documents"] == len(names)
    (earlytok.folder / "run" / f"{names[lost]}.h5").unlink()
    assert "of the numbered set is missing" in earlytok.refusal("ppl", "run")


def test_shards_that_state_their_total_must_all_be_there(earlytok):
    write_shards(earlytok.folder / "run", ["a", "b"], shards=3)
    assert "add shards=2" in earlytok.refusal("ppl", "run")
    assert earlytok.json("ppl", "run,shards=2")["runs"][0]["tokens"] == 120
    assert earlytok.json("ppl", "run/a.h5")["runs"][0]["tokens"] == 60


def with_tokens(scores):
    return scores | {"token": (scores["doc"] * 7919 + scores["pos"] ** 2) % 1009}


@pytest.mark.parametrize(
    "rename",
    [
        lambda doc: np.char.add("text.jsonl:", (doc + 1).astype(str)),
        lambda doc: doc + 1,
        lambda doc: 11 - doc,
    ],
)
def test_documents_with_other_ids_pair_by_their_tokens(earlytok, rename):
    runs = {
        "a": with_tokens(score(BASE, SIZES, KNEE)),
        "b": with_tokens(score(CAND, SIZES, 256)),
        "c": sample_windows(CAND, SIZES, KNEE),
    }
    expected = earlytok.json("compare", *save(earlytok.folder, **runs))["terms"]
    for name in "bc":
        rows = np.argsort(-runs[name]["doc"], kind="stable")
        np.savez(earlytok.folder / name, **take(runs[name] | {"doc": rename(runs[name]["doc"])}, rows))
    result = earlytok.json("compare", "a.h5", "b.npz", "c.npz")
    assert result["tokens"] == sum(SIZES)
    assert any("paired by their tokens" in note for note in result["notes"])
    for name, term in expected.items():
        assert (result["terms"][name]["status"], result["terms"][name]["nats"]) == (
            term["status"],
            approx(term["nats"]),
        )


def test_other_ids_on_other_text_are_still_refused(earlytok):
    other = with_tokens(score(CAND, SIZES, 256))
    other |= {"doc": other["doc"] + 100, "token": other["token"] + 1}
    dumps = save(earlytok.folder, a=with_tokens(score(BASE, SIZES, KNEE)), b=other)
    assert "shares no token" in earlytok.refusal("compare", *dumps)


def test_truncated_rows_are_named(earlytok):
    random = np.random.default_rng(1)
    nll, token = random.exponential(2, (8, 40)), random.integers(1000, size=(8, 40))
    dumps = save(
        earlytok.folder, a={"nll": nll, "token": token}, b={"nll": nll[:, :25] + 0.1, "token": token[:, :25]}
    )
    assert "rows are truncated; add rows=documents" in earlytok.refusal("compare", *dumps)
    result = earlytok.json("compare", *dumps, "--rows=documents")
    assert (result["tokens"], result["terms"]["total"]["nats"]) == (200, approx(-0.1))


def test_documents_of_unequal_bytes_are_named(earlytok):
    def cut_at_100_tokens(size):
        random = np.random.default_rng(size)
        return {
            "doc": np.repeat(np.arange(6), 100),
            "nll": random.exponential(2, 600),
            "token": random.integers(1000, size=600),
            "bytes": np.full(600, size),
        }

    dumps = save(earlytok.folder, a=cut_at_100_tokens(3), b=cut_at_100_tokens(4))
    message = earlytok.refusal("compare", *dumps, "--window=full")
    assert "document 0" in message
    assert "400 bytes here and 300 there" in message

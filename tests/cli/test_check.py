"""What check says that it understood of each dump, and of pairs."""

import json

import h5py
import numpy as np
import pytest
from example_dumps import write_examples
from simulation import Text

TEXT = Text([1500] * 12)


def checked(earlytok, *dumps):
    result = earlytok.json("check", *dumps)
    run = result["runs"][0]
    return run | {
        "fields": {row["field"]: row["from"] for row in run["fields"]},
        "findings": result["findings"],
    }


def test_a_healthy_window_dump(earlytok):
    write_examples(earlytok.folder)
    run = checked(earlytok, "cand_sliding.h5")
    expected = {
        "format": "HDF5",
        "layout": "window",
        "unit": "nats",
        "window": 64,
        "stride": 8,
        "all_positions": True,
        "streams": True,
    }
    expected |= {"documents": 12, "tokens": 12 * 1024, "scored": 12 * 121 * 64, "shards": 1, "findings": []}
    assert {key: run[key] for key in expected} == expected
    assert set(run["fields"]) == {"nll", "doc", "pos", "context", "token", "start"}
    assert "no findings" in earlytok.run("check", "cand_sliding.h5").stdout


def test_counts_and_fields_of_an_untidy_table(earlytok):
    rows = ["b,2,1.5", "a,1,2", "a,2,inf", "b,1,1", "a,3,4", "a,3,4"]
    (earlytok.folder / "t.csv").write_text("\n".join(["book,Position,surprisal", *rows, ""]))
    run = checked(earlytok, "t.csv,doc=book,unit=bits,invalid=skip")
    assert run["fields"] == {"nll": "surprisal", "doc": "book", "pos": "Position"}
    expected = {
        "unit": "bits",
        "documents": 2,
        "scored": 4,
        "repeated": 1,
        "skipped": 1,
        "streams": False,
        "window": None,
    }
    assert {key: run[key] for key in expected} == expected
    assert len(run["findings"]) == 2
    assert "line 4" in earlytok.refusal("check", "t.csv,doc=book,unit=bits")


def test_masked_cells_first_tokens_and_shards_are_counted(earlytok):
    np.savez(earlytok.folder / "m.npz", nll=np.full((3, 8), 2.0), length=[8, 8, 5])
    assert [checked(earlytok, "m.npz")[key] for key in ("scored", "masked")] == [21, 3]
    (earlytok.folder / "run").mkdir()
    for rank in range(3):
        (earlytok.folder / "run" / f"rank{rank}.jsonl").write_text(
            json.dumps({"doc": rank, "logprob": [None, -1, -2]})
        )
    assert [checked(earlytok, "run")[key] for key in ("scored", "unscored", "shards", "layout")] == [
        6,
        3,
        3,
        "list",
    ]


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        ({"window": 128}, "stated window is 128"),
        ({"window": 64, "stride": 64}, "stated stride is 64"),
        ({"window": 64, "stride": 16}, None),
    ],
)
def test_the_stated_protocol_is_held_against_the_scores(earlytok, stated, words):
    with h5py.File(earlytok.folder / "t.h5", "w") as file:
        file.update(nll=TEXT.difficulty, doc=TEXT.doc, context=TEXT.contexts(64, 16))
        file.attrs.update(stated)
    run = checked(earlytok, "t.h5")
    assert (run["window"], run["stride"], run["stated_window"]) == (64, 16, stated["window"])
    assert [words in finding for finding in run["findings"]] == ([True] if words else [])


def test_it_says_which_dumps_pair(earlytok):
    shifted = Text([1500] * 12)
    shifted.pos += 1
    for name, text in {"a": TEXT, "b": TEXT, "other": Text([1500] * 12, seed=1), "shifted": shifted}.items():
        text.write(earlytok.folder / f"{name}.npz", 64, keep=text.doc > 0 if name == "b" else slice(None))
    result = earlytok.json("check", "a.npz", "b.npz", "other.npz", "shifted.npz")
    assert [(row["pairs"], row["tokens"]) for row in result["pairs"]] == [
        (True, 11 * 1500),
        (False, None),
        (False, None),
    ]
    assert "not on the same text" in result["findings"][0]
    assert "shift=-1" in result["findings"][1]


def test_measures_are_fields_unless_they_only_share_a_name(earlytok):
    def fields(dump):
        return {row["field"] for row in earlytok.json("check", dump)["runs"][0]["fields"]} - {
            "nll",
            "doc",
            "pos",
        }

    (earlytok.folder / "a.csv").write_text("nll,KL,agree,entropy\n1,0.5,True,high\n2,0.25,False,low\n")
    assert fields("a.csv") == {"kl", "agree"}
    assert "holds text" in earlytok.refusal("ppl", "a.csv,entropy=entropy")
    np.savez(earlytok.folder / "a.npz", nll=[1.0, 2, 3], kl=0.4, agree=[True, False], entropy=[1.0, 1, 1])
    assert fields("a.npz") == {"entropy"}
    assert "shape [2]" in earlytok.refusal("ppl", "a.npz,agree=agree")

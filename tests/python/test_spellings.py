"""The table of spellings in a dump, through the Writer and convert."""

import csv
from itertools import pairwise

import earlytok as et
import h5py
import numpy as np
import pytest

SPELLINGS = {
    0: b"\0",
    1: " a",
    2: b"\xe2\x80",
    3: b"\x99",
    4: "\n",
    5: "<0x41>",
    6: "=1",
    7: "'s",
    70000: "日",
}
ESCAPED = ["<0x00>", " a", "<0xE2><0x80>", "<0x99>", "<0x0A>", "<0x3C>0x41>", "=1", "'s", "日"]


def write(path, spellings, doc=0):
    with et.Writer(path) as dump:
        dump.append(nll=np.linspace(1, 2, len(spellings)), doc=doc, token=list(spellings))
        dump.spell(spellings)
        dump.spell(spellings)


def table_of(path):
    with h5py.File(path) as file:
        lines = file["earlytok_spellings"][:].tobytes().decode().splitlines()
    return [(int(key), text) for key, text in (line.split("\t") for line in lines)]


def column_of(path):
    with path.open(newline="") as file:
        return [row["spelling"] for row in csv.DictReader(file)]


def test_each_id_is_stored_once_as_plain_text(tmp_path):
    write(tmp_path / "run.h5", SPELLINGS)
    assert table_of(tmp_path / "run.h5") == list(zip(SPELLINGS, ESCAPED, strict=True))


def test_convert_keeps_the_spellings_of_every_shard(tmp_path):
    (tmp_path / "run").mkdir()
    items = list(SPELLINGS.items())
    for doc, part in enumerate([items[:5], items[3:]]):
        write(tmp_path / "run" / f"part{doc}.h5", dict(part), doc)
    steps = ["run", "a.h5", "b.csv", "c.h5", "d.csv"]
    for source, target in pairwise(steps):
        et.convert(tmp_path / source, tmp_path / target)
    assert table_of(tmp_path / "a.h5") == list(zip(SPELLINGS, ESCAPED, strict=True))
    guarded = ["'=1" if text == "=1" else text for text in ESCAPED]
    assert column_of(tmp_path / "b.csv") == column_of(tmp_path / "d.csv") == guarded[:5] + guarded[3:]


def test_convert_keeps_a_column_of_spellings_that_has_no_ids(tmp_path):
    et.convert(et.Dump(nll=[1.0, 2.0], spelling=[" a", "7"]), tmp_path / "run.csv")
    assert column_of(tmp_path / "run.csv") == [" a", "7"]


def test_a_key_leaves_the_spellings_out(tmp_path):
    write(tmp_path / "run.h5", SPELLINGS)
    et.convert(tmp_path / "run.h5", tmp_path / "bare.h5", spelling="none")
    with h5py.File(tmp_path / "bare.h5") as file:
        assert set(file) == {"doc", "pos", "nll", "token"}


def test_shards_from_two_tokenizers_are_refused(tmp_path):
    (tmp_path / "run").mkdir()
    for doc, text in enumerate("ab"):
        write(tmp_path / "run" / f"part{doc}.h5", {1: text, 2: "c"}, doc)
    with pytest.raises(et.InputError, match=r"part1.h5.*id 1 is spelled in two ways"):
        et.convert(tmp_path / "run", tmp_path / "out.h5")


@pytest.mark.parametrize("token", [-1, 1 << 22])
def test_an_id_past_the_limit_is_refused(tmp_path, token):
    with pytest.raises(et.InputError, match="ids below 4194304"):
        write(tmp_path / "run.h5", {token: "a"})


@pytest.mark.parametrize(
    ("table", "cause"),
    [(np.frombuffer(b"1\ta\nb", "u1"), "line 2 of its"), (np.ones(3), "not a list of bytes")],
)
def test_a_damaged_table_is_refused(tmp_path, table, cause):
    with h5py.File(tmp_path / "run.h5", "w") as file:
        file.update(nll=[1.0, 2.0], token=[1, 2], earlytok_spellings=table)
    with pytest.raises(et.InputError, match=cause):
        et.convert(tmp_path / "run.h5", tmp_path / "out.h5")

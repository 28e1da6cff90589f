"""Remedies for files whose scores or other fields are not understood."""

import gzip
import io

import numpy as np
import pytest
from remedies import (
    ALONG,
    BASELINE,
    FLAT,
    MANY,
    PLAIN,
    POS,
    ROWS,
    Case,
    at,
    curve,
    follow,
    keys,
    lines,
    loss,
    mean,
    option,
    table,
)

MANY_TOKENS = np.arange(len(MANY))
NAMED_ROWS = {f"{name}/nll": row for name, row in zip(["dev", "test", "train"], ROWS, strict=True)}
SETS = lines({"dev": [{"nll": row} for row in ROWS], "test": [{"nll": row + 1} for row in ROWS]})
RECURRING = table(doc=np.tile(np.repeat(["a", "b"], 6), 2), nll=FLAT)
FAR = np.r_[FLAT, 999, 999]


def vllm(**more):
    """The candidates have been sorted by their keys, so nothing shows which is the text's own."""
    entries = [
        {"5": {"logprob": -9, "rank": 3}, "6": {"logprob": -8, "rank": 2}, "7": {"logprob": -x, "rank": 1}}
        for x in FLAT
    ]
    return lines({"prompt_logprobs": [None, *entries], **more})


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def far_reaching_zstd(content):
    """One uncompressed block, in a frame that asks for a window of 2 GiB."""
    header = bytes([0x28, 0xB5, 0x2F, 0xFD, 0, (31 - 10) << 3])
    return header + (len(content) << 3 | 1).to_bytes(3, "little") + content


WHAT_THE_SCORES_ARE = {
    "bare losses": keys("a.npy", FLAT, "", "add the key nll or logprob", ",nll"),
    "bare log-probabilities": keys("a.npy", -FLAT, "", "add the key nll or logprob", ",logprob"),
    "a partial path": keys(
        "a.jsonl",
        lines(*({"id": i, "a": {"x": row}, "b": {"x": row + 1}} for i, row in enumerate(ROWS))),
        ",nll=x",
        "give the whole path",
        ",nll=a.x",
    ),
    "both kinds": keys("a.npy", FLAT, ",nll,logprob", "keep the one", ",nll"),
    "wrong sign": keys("a.npy", -FLAT, ",nll", "with the key logprob", ",logprob"),
    "unknown column": keys("a.csv", table(x=FLAT, y=FLAT + 1), "", "nll=NAME", ",nll=x"),
    "unknown arrays": keys("a.npz", {"x": -FLAT, "y": FLAT + 1}, "", "logprob=", ",logprob=x"),
    "surprisal": keys("a.csv", table(surprisal=FLAT / np.log(2)), "", "unit=bits", ",unit=bits"),
    "tied columns": keys("a.csv", table(nll=FLAT, NLL=FLAT + 1), "", "choose one with nll=NAME", ",nll=nll"),
    "no usual name in JSON": keys(
        "a.jsonl",
        lines(*({"id": i, "x": row, "y": row + 1} for i, row in enumerate(ROWS))),
        "",
        "nll=PATH",
        ",nll=x",
    ),
    "rivals in JSON": keys(
        "a.jsonl",
        lines(*({"id": i, "nll": row, "other": {"nll": row + 1}} for i, row in enumerate(ROWS))),
        "",
        "nll=PATH",
        ",nll=other.nll",
        mean(FLAT + 1),
    ),
    "several sets of documents": keys(
        "a.json",
        lines({"dev": [{"nll": row} for row in ROWS], "test": [{"nll": row + 1} for row in ROWS]}),
        "",
        "with one key in place of *",
        ",nll=dev[].nll",
    ),
    "an array for each document": keys(
        "a.npz",
        {f"{name}/{part}": row for name, row in zip("abc", ROWS, strict=True) for part in "xy"},
        "",
        "nll=PATH",
        ",nll=*/x",
    ),
    "no header": keys(
        "a.txt", "1.5 2\n" * 20, ",nll", "rows=documents", ",nll,rows=documents", mean(np.tile([1.5, 2], 20))
    ),
    "a late list": keys(
        "a.txt",
        "".join(f"{x}\n" for x in np.resize(FLAT, 300_000)) + "1.5 2.5\n",
        ",nll",
        "add rows=documents",
        ",nll,rows=documents",
        mean(np.append(np.resize(FLAT, 300_000), [1.5, 2.5])),
    ),
    "sets to pool": keys(
        "a.json", SETS, "", "with * to pool them", ",nll=*[].nll", mean(np.r_[FLAT, FLAT + 1])
    ),
    "one array among several": keys(
        "a.npz", NAMED_ROWS, "", "choose with nll=PATH", ",nll=test/nll", mean(ROWS[1])
    ),
    "arrays that are documents": keys("a.npz", NAMED_ROWS, "", "add rows=documents", ",rows=documents"),
    "text for scores": keys(
        "a.npz", {"nll": ["a", "b"], "x": FLAT}, ",nll=nll", "name them with nll=", ",nll=x"
    ),
    "surprisal in nats": keys("a.csv", table(surprisal=FLAT), "", "unit=nats", ",unit=nats"),
    "surprisal to base 10": keys(
        "a.csv", table(surprisal=FLAT / np.log(10)), "", "unit=log10", ",unit=log10"
    ),
    "losses named as log-probabilities": keys("a.csv", table(logprob=FLAT), "", "with the key nll", ",nll"),
    "a count beside scores": keys("a.csv", table(nll=FLAT, count=ALONG), "", "add count=none", ",count=none"),
    "a sentinel": keys("a.npy", FAR, ",nll", "invalid=skip", ",nll,invalid=skip"),
    "a real outlier": keys("a.npy", FAR, ",nll", "invalid=keep", ",nll,invalid=keep", mean(FAR)),
    "a NaN": keys("a.npy", np.insert(FLAT, 5, np.nan), ",nll", "invalid=skip", ",nll,invalid=skip"),
    "vLLM's candidates": option(
        "ppl a.jsonl",
        "return_token_ids=true",
        "ppl b.jsonl",
        mean(),
        {"a.jsonl": vllm(), "b.jsonl": vllm(prompt_token_ids=[7] * 25)},
    ),
}

OTHER_FIELDS = {
    "text for positions": keys("a.csv", table(nll=FLAT, pos=["NOUN"] * 24), "", "pos=none", ",pos=none"),
    "positions out of range": keys(
        "a.csv", table(nll=FLAT, pos=ALONG * 10**12, i=ALONG), "", "name the right one with pos=", ",pos=i"
    ),
    "a field of another shape": keys("a.npz", {"nll": ROWS, "doc": [1, 2]}, "", "doc=none", ",doc=none"),
    "lengths past the row": keys(
        "a.npz", {"nll": ROWS, "length": [50] * 3}, "", "length=none", ",length=none"
    ),
    "lengths that are not": keys(
        "a.npz", {"nll": FLAT, "lengths": [-1] * 3, "n": [8] * 3}, "", "length=", ",length=n"
    ),
    "text past the length": keys(
        "a.jsonl", lines(*({"nll": row, "length": 5} for row in ROWS)), "", "length=none", ",length=none"
    ),
    "padding past the length": keys(
        "a.jsonl",
        lines(*({"nll": row, "length": 5} for row in ROWS)),
        "",
        "add length=NAME",
        ",length=length",
        mean(ROWS[:, :5]),
    ),
    "a short list in JSON": keys(
        "a.jsonl",
        lines({"nll": FLAT[:8], "bytes": [1] * 8}, {"nll": FLAT[8:], "bytes": [1] * 3}),
        "",
        "bytes=none",
        ",bytes=none",
    ),
    "a late field": keys(
        "a.jsonl",
        lines(*[{"nll": FLAT}] * 20_000, {"nll": FLAT, "doc": "last"}),
        "",
        "doc=none",
        ",doc=none",
        mean(np.tile(FLAT, 20_001)),
    ),
    "too many domains": keys(
        "a.npz", {"nll": MANY, "group": MANY_TOKENS}, "", "group=none", ",group=none", mean(MANY)
    ),
    "a misspelt key": keys("a.csv", PLAIN, ",windw=8", "window", ",window=8", curve(POS)),
    "a key's value": keys("a.csv", PLAIN, ",unit=bit", "write unit=", ",unit=bits", mean(FLAT * np.log(2))),
    "a step that is no number": option(
        "report base.h5,step=last",
        "such as step=2000",
        "report base.h5,step=2000",
        at("ppl.runs.0.nll", loss(BASELINE, 32)),
    ),
    "positions under another name": keys(
        "a.csv",
        table(nll=FLAT, pos=["NOUN"] * 24, i=ALONG + 5),
        ",window=full",
        "add pos=NAME",
        ",window=full,pos=i",
        curve(ALONG + 5),
    ),
    "ids of another shape": keys(
        "a.npz",
        {"nll": ROWS, "doc": [1, 2], "book": [1, 1, 2]},
        "",
        "doc=NAME",
        ",doc=book",
        at("runs.0.documents", 2),
    ),
    "another list in JSON": keys(
        "a.jsonl",
        lines(
            {"nll": FLAT[:8], "bytes": [1] * 8, "utf8": [2] * 8},
            {"nll": FLAT[8:], "bytes": [1], "utf8": [2] * 16},
        ),
        "",
        "bytes=PATH",
        ",bytes=utf8",
        at("runs.0.bits_per_byte", FLAT.mean() / np.log(2) / 2),
    ),
    "a coarser domain": keys(
        "a.npz",
        {"nll": MANY, "group": MANY_TOKENS, "kind": MANY_TOKENS % 2},
        "",
        "group=COL",
        ",group=kind",
        mean(MANY),
    ),
    "ids that restart": keys(
        "a.csv",
        RECURRING,
        ",window=full",
        "ids=restart",
        ",window=full,ids=restart",
        curve(np.tile(ALONG[:6], 4)),
    ),
    "lists whose ids restart": keys(
        "a.jsonl",
        lines(*({"id": i % 2, "nll": row} for i, row in enumerate(ROWS))),
        ",window=full",
        "ids=restart",
        ",window=full,ids=restart",
        curve(POS),
    ),
    "documents that go on": keys(
        "a.csv",
        RECURRING,
        ",window=full",
        "ids=continue",
        ",window=full,ids=continue",
        curve(ALONG[:12].reshape(2, 6).repeat(2, axis=0).ravel()),
    ),
}

COMMANDS = {
    "another format": Case(
        "convert a.csv -o b.npz",
        "ends in .h5 or .csv",
        "earlytok convert a.csv -o b.h5 && earlytok ppl b.h5",
        mean(),
        {"a.csv": PLAIN},
    ),
    "UTF-16": Case(
        "ppl a.csv",
        "iconv -f UTF-16 -t UTF-8",
        "iconv -f UTF-16 -t UTF-8 a.csv | earlytok ppl -",
        mean(),
        {"a.csv": PLAIN.encode("utf-16")},
    ),
    "a long zstd window": Case(
        "ppl a.csv.zst",
        "zstd -d --long=31",
        "zstd -q -d --long=31 a.csv.zst && earlytok ppl a.csv",
        mean(),
        {"a.csv.zst": far_reaching_zstd(PLAIN.encode())},
    ),
    "compressed arrays": Case(
        "ppl a.npy.gz,nll",
        "zcat FILE | earlytok COMMAND -",
        "zcat a.npy.gz | earlytok ppl -,nll",
        mean(),
        {"a.npy.gz": gzip.compress(npy(FLAT))},
    ),
}

CASES = WHAT_THE_SCORES_ARE | OTHER_FIELDS | COMMANDS


@pytest.mark.parametrize("name", CASES)
def test_the_remedy_leads_to_the_right_number(earlytok, name):
    follow(earlytok, CASES[name])

"""Remedies for scores whose contexts are not known, or are in doubt."""

import h5py
import numpy as np
import pytest
from remedies import (
    ALONG,
    CANDIDATE,
    DOC,
    FLAT,
    PLAIN,
    POS,
    ROWS,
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
from simulation import context_of

CARRIED = np.where(ALONG <= 4, ALONG, 4 - ALONG % 2)  # fairseq's contexts in blocks of 2 at window 4
SHORT_ROWS = np.where(np.arange(8) < np.array([[8], [5], [8]]), ROWS, np.nan)


def fairseq_log(stride, heading=""):
    blocks = enumerate(FLAT.reshape(-1, stride))
    said = [heading, *(f"{i} " + "\t".join(f"w [{-x:f}]" for x in block) for i, block in blocks)]
    said.append(f"Evaluated {FLAT.size} tokens in 1.0s (24.00 tokens/s)")
    return "".join(f"2024-01-01 00:00:00 | INFO | fairseq_cli.eval_lm | {line}\n" for line in said if line)


CASES = {
    "no window": keys(
        "a.csv", PLAIN, "", "window=L and stride=S", ",window=8,stride=2", curve(context_of(ALONG, 8, 2))
    ),
    "whole prefixes": keys("a.csv", PLAIN, "", "window=full", ",window=full", curve(ALONG)),
    "an unknown context column": keys(
        "a.csv", table(nll=FLAT, seen=POS), "", "context=COL", ",context=seen", curve(POS)
    ),
    "the guide's loop": keys("a.csv", PLAIN, "", "protocol=hf", ",window=9,protocol=hf", curve(POS)),
    "overlap alone": keys(
        "a.csv",
        PLAIN,
        ",window=4,overlap=2",
        "add protocol=fairseq",
        ",window=4,overlap=2,protocol=fairseq",
        curve(CARRIED),
    ),
    "stride for overlap": keys(
        "a.csv", PLAIN, ",window=4,overlap=2", "stride= in its place", ",window=4,stride=2", curve(CARRIED)
    ),
    "a stride past the window": keys(
        "a.csv", PLAIN, ",window=8,stride=9", "protocol=hf", ",window=9,stride=9,protocol=hf", curve(POS)
    ),
    "a preset with no window": keys(
        "a.csv", PLAIN, ",protocol=gptq", "add window=", ",protocol=gptq,window=9", curve(POS)
    ),
    "a preset's stride": keys(
        "a.csv",
        PLAIN,
        ",protocol=hf,window=9,stride=12",
        "give window= and stride=",
        ",protocol=hf,window=9,stride=9",
        curve(POS),
    ),
    "fairseq's numbers": keys(
        "a.csv",
        PLAIN,
        ",protocol=fairseq,window=4,stride=3,overlap=2",
        "--context-window as overlap=",
        ",protocol=fairseq,window=4,overlap=2",
        curve(CARRIED),
    ),
    "llama.cpp's chunk": keys(
        "a.csv",
        PLAIN,
        ",protocol=llama.cpp,window=16,stride=8",
        "add chunk=",
        ",protocol=llama.cpp,window=16,stride=8,chunk=32",
        curve(POS + 23),
    ),
    "rows longer than the window": keys(
        "a.npy",
        ROWS[:, :4],
        ",nll,window=2",
        "rows=documents",
        ",nll,window=2,rows=documents",
        curve(np.tile([1, 2], 6), ROWS[:, :4].ravel()),
    ),
    "a shorter window of whole rows": option(
        "ppl slide.h5,window=16", "use at=16", "ppl slide.h5,at=16", at("runs.0.nll", loss(CANDIDATE, 16))
    ),
    "a stride that is not held": option(
        "ppl slide.h5,at=32/6",
        "start at multiples of 4",
        "ppl slide.h5,at=32/8",
        at("runs.0.nll", loss(CANDIDATE, 32, 8)),
    ),
    "starts that are something else": keys(
        "a.jsonl",
        lines(*({"nll": row, "start": 5 + i} for i, row in enumerate(ROWS))),
        ",protocol=hf,window=9",
        "start=none",
        ",protocol=hf,window=9,start=none",
        curve(POS),
    ),
    "rows with every position": keys(
        "a.npz",
        {"nll": ROWS, "doc": [0] * 3},
        ",protocol=fairseq,window=8,stride=4",
        "give stride= and no protocol=",
        ",window=8,stride=4",
        mean(np.append(ROWS[0], ROWS[1:, 4:])),
    ),
    "a position that is not scored": keys(
        "a.csv",
        table(nll=FLAT, pos=ALONG),
        ",protocol=hf,window=9",
        "pos=none",
        ",protocol=hf,window=9,pos=none",
        curve(POS),
    ),
    "keys against the file": keys(
        "a.csv", table(nll=FLAT, doc=DOC, context=POS), ",window=4", "leave out window=", "", curve(POS)
    ),
    "a mask at the left": keys(
        "a.npz",
        {"nll": ROWS, "mask": np.tile(np.arange(8) > 1, (3, 1))},
        ",window=8",
        "left=context",
        ",window=8,left=context",
        curve(POS[POS > 2], FLAT[POS > 2]),
    ),
    "padding at the left": keys(
        "a.npz",
        {"nll": ROWS, "mask": np.tile(np.arange(8) > 1, (3, 1))},
        ",window=8",
        "left=padding",
        ",window=8,left=padding",
        curve(POS[POS > 2] - 2, FLAT[POS > 2]),
    ),
    "context 0": keys(
        "a.csv",
        table(nll=FLAT, context=POS - 1),
        "",
        "context=none,window=L",
        ",context=none,window=8",
        curve(POS),
    ),
    "lists that go on": keys(
        "a.jsonl",
        lines(*({"doc": "a", "nll": row} for row in ROWS)),
        ",window=full",
        "rows=stream",
        ",window=full,rows=stream",
        curve(ALONG),
    ),
    "a bare fairseq log": keys("a.log", fairseq_log(2), "", "as overlap=", ",overlap=2", curve(CARRIED)),
    "an overlap against the log": keys(
        "a.log",
        fairseq_log(2, "{'eval_lm': {'context_window': 2}}"),
        ",overlap=1",
        "leave overlap= out",
        "",
        curve(CARRIED),
    ),
    "a window that settles nothing": keys(
        "a.log", fairseq_log(2), ",window=4,stride=3", "as overlap=", ",window=4,overlap=2", curve(CARRIED)
    ),
    "a log without positions": keys(
        "a.log", fairseq_log(2), ",overlap=2,pos=none", "leave pos= out", ",overlap=2", curve(CARRIED)
    ),
    "scored against the counts": keys(
        "a.jsonl",
        lines(
            {
                "meta_info": {
                    "prompt_tokens": 25,
                    "input_token_logprobs": [[None, 1, None], *([-x, 1, None] for x in FLAT)],
                }
            }
        ),
        ",scored=generated",
        "leave out scored=",
        "",
    ),
    "contexts against the keys": keys(
        "a.csv",
        table(nll=FLAT, context=ALONG),
        ",window=8",
        "add context=none",
        ",window=8,context=none",
        curve(POS),
    ),
    "starts against the keys": keys(
        "a.npz",
        {"nll": ROWS, "start": [0, 9, 18]},
        ",window=8,stride=8",
        "add start=none",
        ",window=8,stride=8,start=none",
        curve(POS),
    ),
    "starts against a preset's stride": keys(
        "a.jsonl",
        lines(*({"nll": row, "start": 9 * i, "doc": 0} for i, row in enumerate(ROWS))),
        ",protocol=hf,window=9,stride=7",
        "correct stride=",
        ",protocol=hf,window=9,stride=9",
        curve(POS),
    ),
    "long rows that are documents": keys(
        "a.npz",
        {"nll": ROWS},
        ",protocol=fairseq,window=8,stride=4",
        "rows=documents",
        ",protocol=fairseq,window=8,stride=4,rows=documents",
        curve(POS),
    ),
    "a short row that is a document": keys(
        "a.npz",
        {"nll": SHORT_ROWS},
        ",protocol=hf,window=9,stride=4",
        "rows=documents if each is a document",
        ",protocol=hf,window=9,stride=4,rows=documents",
        curve(POS[~np.isnan(SHORT_ROWS).ravel()], SHORT_ROWS[~np.isnan(SHORT_ROWS)]),
    ),
    "lists that are documents": keys(
        "a.jsonl",
        lines({"nll": FLAT[:8]}, {"nll": FLAT[8:12]}),
        ",protocol=hf,window=9,stride=4",
        "or rows=documents",
        ",protocol=hf,window=9,stride=4,rows=documents",
        curve(POS[:12], FLAT[:12]),
    ),
    "a log with no overlap": keys(
        "a.log", fairseq_log(2), "", "overlap=0", ",overlap=0", curve(2 - ALONG % 2)
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_remedy_leads_to_the_right_number(earlytok, name):
    follow(earlytok, CASES[name])


def test_a_row_beyond_the_limit_on_context_is_saved_flat(earlytok):
    """Only the row's first cells are written, so the file is small and the remedy needs no more."""
    with h5py.File(earlytok.folder / "a.h5", "w") as file:
        row = file.create_dataset("nll", (1, 4_000_000_001), "f8", chunks=(1, 1024))
        row[0, : FLAT.size] = FLAT
        np.savez(earlytok.folder / "flat.npz", nll=row[0, : FLAT.size])
    message = earlytok.refusal("curve", "a.h5")
    assert "4000000001 cells" in message and "save it flat and give window=" in message
    read, truth = curve(POS)
    assert read(earlytok.json("curve", "--bins=1", "flat.npz,window=8")) == pytest.approx(truth)

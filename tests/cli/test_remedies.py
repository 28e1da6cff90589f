"""A remedy that names a key, an option or a command leads to the right number, when followed as printed.

Each case has a faulty input, the words of the remedy, and a number that numpy finds from the same scores.
Remedies that need more of a setting are followed beside their subject, as in test_responses.py.
"""

import gzip
import io
import json
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field

import numpy as np
import pytest
from array_dumps import losses
from pytest import approx
from simulation import Model, context_of, places, save, score, score_windows, take

ROWS = losses(3, 8).astype(float)
FLAT = ROWS.ravel()
DOC, POS = places([8] * 3)
ALONG = np.arange(1, len(FLAT) + 1)

BASELINE, CANDIDATE, SIZES = Model(1), Model(2, handicap=-0.1, long_range=0.05), [256] * 6
RUNS = {
    "base": score(BASELINE, SIZES, 32),
    "cand": score(CANDIDATE, SIZES, 128),
    "long": score(CANDIDATE, SIZES, 256),
    "slide": score_windows(CANDIDATE, SIZES, 32, 4),
}


@dataclass
class Case:
    """In `mended`, {} stands for the faulty command. A shell runs it, so it may begin with another tool."""

    faulty: str
    remedy: str
    mended: str
    figure: tuple  # what to read from the result, and what that must be
    files: dict = field(default_factory=dict)


def at(path, truth):
    def read(result):
        for step in path.split("."):
            result = result[int(step) if step.isdigit() else step]
        return result

    return read, truth


def mean(values=FLAT):
    return lambda result: [result["runs"][0][key] for key in ("tokens", "nll")], [values.size, values.mean()]


def curve(contexts, values=FLAT):
    """The mean at each context, which is wrong if any score is misplaced."""

    def read(result):
        return {row["to"]: row["nll"] for row in result["runs"][0]["bins"] if row["tokens"]}

    return read, {int(each): values[contexts == each].mean() for each in np.unique(contexts)}


def loss(model, window, stride=None):
    return score(model, SIZES, window, stride)["nll"].mean()


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join([",".join(columns), *(",".join(map(str, row)) for row in rows)]) + "\n"


def lines(*records):
    return "".join(json.dumps(record, default=np.ndarray.tolist) + "\n" for record in records)


def answer(token):
    content = [{"token": token, "logprob": -x} for x in FLAT]
    usage = {"prompt_tokens": 5, "completion_tokens": len(content)}
    return lines({"choices": [{"logprobs": {"content": content}}], "usage": usage})


def fairseq_log(stride, heading=""):
    blocks = enumerate(FLAT.reshape(-1, stride))
    said = [heading, *(f"{i} " + "\t".join(f"w [{-x:f}]" for x in block) for i, block in blocks)]
    said.append(f"Evaluated {FLAT.size} tokens in 1.0s (24.00 tokens/s)")
    return "".join(f"2024-01-01 00:00:00 | INFO | fairseq_cli.eval_lm | {line}\n" for line in said if line)


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def far_reaching_zstd(content):
    """One uncompressed block, in a frame that asks for a window of 2 GiB."""
    header = bytes([0x28, 0xB5, 0x2F, 0xFD, 0, (31 - 10) << 3])
    return header + (len(content) << 3 | 1).to_bytes(3, "little") + content


def write(path, content):
    if isinstance(content, str):
        path.write_text(content)
    elif isinstance(content, bytes):
        path.write_bytes(content)
    elif isinstance(content, dict):
        np.savez(path, **content)
    else:
        np.save(path, content)


def keys(name, content, faulty, remedy, mended, figure=None):
    """A case of one file, whose keys are changed from faulty to mended."""
    command = f"curve --bins=1 {name}" if figure and isinstance(figure[1], dict) else f"ppl {name}"
    return Case(command + faulty, remedy, f"earlytok {command}{mended}", figure or mean(), {name: content})


def option(faulty, remedy, mended, figure, files=None):
    """A case that another command line mends."""
    return Case(faulty, remedy, f"earlytok {mended}", figure, files or {})


GAIN = at("terms.total.nats", loss(BASELINE, 32) - loss(CANDIDATE, 128))
SLIDING = score(CANDIDATE, SIZES, 32, 4)
RISE = at("checks.0.value", np.expm1(loss(BASELINE, 32) - loss(CANDIDATE, 32)))
IS_LONG = RUNS["cand"]["context"] > 32
LONG_GAINS = IS_LONG * (SLIDING["nll"] - RUNS["cand"]["nll"])
LONG_RANGE = at("long_range.nats", LONG_GAINS.mean())
IS_KEY = (SLIDING["nll"] - RUNS["long"]["nll"] > 0.2) & (RUNS["long"]["nll"] < 5)
SEEDS = "compare " + " ".join(f"base.h5,model=a,seed={seed} cand.h5,model=b,seed={seed}" for seed in (1, 2))
GATE = "gate slide.h5,at=32 base.h5"
CARRIED = np.where(ALONG <= 4, ALONG, 4 - ALONG % 2)  # fairseq's contexts in blocks of 2 at window 4
PLAIN = table(nll=FLAT)
PAPER = "model,train_length,window,stride,ppl\na,,8,8,20\nb,,32,32,19\n"
PAPER_GAIN = at("terms.total.nats", np.log(20 / 19))
PUBLISHED = "published t.csv --baseline a --candidate b --window 32"
PLANNED = at("runs.0.windows", 4096 // 16)
MANY = np.resize(FLAT, 70_000)
MANY_TOKENS = np.arange(len(MANY))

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
}

CONTEXT = {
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
}

ANALYSES = {
    "every score in a split": option(
        "compare slide.h5,at=all cand.h5",
        "at=L/S",
        "compare slide.h5,at=32/4 cand.h5",
        at("terms.total.nats", loss(CANDIDATE, 32, 4) - loss(CANDIDATE, 128)),
    ),
    "every score in windows": option(
        "windows slide.h5,at=all",
        "leave it out",
        "windows slide.h5",
        (lambda result: result["models"][0]["windows"][-1]["sliding"]["ppl"], np.exp(loss(CANDIDATE, 32, 4))),
    ),
    "two protocols in a gate": option(
        "gate slide.h5 base.h5 --max-increase=90%",
        "select one with at=L/S",
        f"{GATE} --max-increase=90%",
        RISE,
    ),
    "a split in place of a gate": option(
        "gate base.h5 cand.h5 --max-increase=90%", "compare splits", "compare base.h5 cand.h5", GAIN
    ),
    "a gate with no limit": option(GATE, "give --max-increase", "{} --max-increase=90%", RISE),
    "a limit with no sign": option(f"{GATE} --max-increase=90", "write the % sign", "{}%", RISE),
    "a negative limit": option(
        f"{GATE} --max-increase=-1%", "a percentage of 0 or more", f"{GATE} --max-increase=90%", RISE
    ),
    "an extra run of neither model": Case(
        "compare base.h5 cand.h5 odd.npz",
        "model=candidate",
        "earlytok {},model=candidate",
        at("terms.long_range.nats", LONG_GAINS.mean()),
        {"odd.npz": take(SLIDING, IS_LONG)},
    ),
    "a stray seed": option(
        f"{SEEDS} slide.h5,model=c,seed=3",
        "give each dump its seed=",
        f"{SEEDS} slide.h5,model=b,seed=1",
        GAIN,
    ),
    "an evaluator that is not named": option(
        "tokens base.h5 --alpha=0.2 --beta=-5",
        "long.h5,model=evaluator short.h5,model=evaluator",
        "{} long.h5,model=evaluator slide.h5,model=evaluator",
        at("longppl.runs.0.longppl", np.exp(RUNS["base"]["nll"][IS_KEY].mean())),
    ),
    "a horizon past every context": option(
        "tokens base.h5 cand.h5 slide.h5 --horizon=500", "a smaller --horizon", "{} --horizon=32", LONG_RANGE
    ),
    "tokens with no short run": option(
        "tokens base.h5 cand.h5", "at window 32 and stride 4", "{} slide.h5", LONG_RANGE
    ),
    "two models' own answers": option(
        "compare a.jsonl b.jsonl",
        "ppl and curve show generated runs",
        "ppl a.jsonl b.jsonl",
        mean(),
        {"a.jsonl": answer("a"), "b.jsonl": answer("b")},
    ),
    "a lone sample": Case(
        "report part.npz",
        "give it after the runs",
        "earlytok report base.h5 cand.h5 part.npz",
        at("compare.terms.total.nats", GAIN[1]),
        {"part.npz": take(RUNS["slide"], slice(1, None, 9))},
    ),
}

OPTIONS = {
    "bins": option(
        "curve a.csv,window=8 --bins=fine",
        "a width such as 64",
        "curve a.csv,window=8 --bins=1",
        curve(POS),
        {"a.csv": PLAIN},
    ),
    "too many bins": option(
        "curve a.npy,nll,window=full --bins=1",
        "a larger width, or edges",
        "curve a.npy,nll,window=full --bins=70000",
        at("runs.0.bins.0.nll", MANY.mean()),
        {"a.npy": MANY},
    ),
    "a whole number": option(
        "compare base.h5 cand.h5 --horizon=0",
        "a whole number from 1",
        "compare base.h5 cand.h5 --horizon=32",
        GAIN,
    ),
    "a negative long range": option(
        "gate base.h5 cand.h5 slide.h5 --min-long-range=-1",
        "0 or more nats, such as 0.01",
        "gate base.h5 cand.h5 slide.h5 --min-long-range=0.01",
        at("checks.0.value", LONG_GAINS.mean()),
    ),
    "a number": option(
        "ppl base.h5 --confidence=95",
        "a number from",
        "ppl base.h5 --confidence=0.95",
        mean(RUNS["base"]["nll"]),
    ),
    "a pairing": option(
        "report base.h5 cand.h5 --pair=last",
        "auto or first",
        "report base.h5 cand.h5 --pair=first",
        at("compare.terms.total.nats", GAIN[1]),
    ),
    "JUnit": option(
        "ppl base.h5 --format=junit", "choose another format", "ppl base.h5", mean(RUNS["base"]["nll"])
    ),
    "a plan with no horizon": option(
        "plan --tokens=4096 --window=64", "with --horizon", "{} --horizon=16", PLANNED
    ),
    "a plan within its horizon": option(
        "plan --tokens=4096 --horizon=16 --window=16",
        "a larger --window",
        "plan --tokens=4096 --horizon=16 --window=64",
        PLANNED,
    ),
    "a width with no pilot": option(
        "plan --tokens=4096 --horizon=16 --window=64 --width=0.1",
        "give those dumps as for compare",
        "{} base.h5 cand.h5 slide.h5",
        PLANNED,
    ),
    "no slopes": option("slopes", "--heads N", "{} --heads 4", at("heads.1.slope", 2 ** (-8 * 2 / 4))),
    "slopes and heads": option(
        "slopes --slopes=0.5,0.1 --heads=3",
        "leave --heads out",
        "slopes --slopes=0.5,0.1",
        at("heads.1.halving_distance", np.log(2) / 0.1),
    ),
    "no training length": option(
        PUBLISHED, "give --baseline-window", "{} --baseline-window 8", PAPER_GAIN, {"t.csv": PAPER}
    ),
    "no models": option(
        "published t.csv",
        "--baseline sinusoidal-512 --candidate",
        f"{PUBLISHED} --baseline-window 8",
        PAPER_GAIN,
        {"t.csv": PAPER},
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

CASES = WHAT_THE_SCORES_ARE | OTHER_FIELDS | CONTEXT | ANALYSES | OPTIONS | COMMANDS


@pytest.mark.parametrize("name", CASES)
def test_the_remedy_leads_to_the_right_number(earlytok, name):
    case, folder = CASES[name], earlytok.folder
    tool = case.mended.split()[0]
    if tool != "earlytok" and not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    save(folder, **RUNS)
    for file, content in case.files.items():
        write(folder / file, content)
    assert case.remedy in earlytok.refusal(*shlex.split(case.faulty))

    script = f'set -f; earlytok() {{ "$0" "$@"; }}; {case.mended.format(case.faulty)} --format=json'
    done = subprocess.run(["sh", "-c", script, earlytok.binary], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    read, truth = case.figure
    assert read(json.loads(done.stdout)) == approx(truth)

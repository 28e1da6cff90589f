"""Remedies for runs and options that do not suit a command."""

import numpy as np
import pytest
from remedies import (
    CANDIDATE,
    FLAT,
    GAIN,
    GATE,
    IS_LONG,
    LONG_GAINS,
    MANY,
    PLAIN,
    POS,
    RISE,
    RUNS,
    SLIDING,
    Case,
    at,
    curve,
    follow,
    lines,
    loss,
    mean,
    option,
)
from simulation import take

LONG_RANGE = at("long_range.nats", LONG_GAINS.mean())
IS_KEY = (SLIDING["nll"] - RUNS["long"]["nll"] > 0.2) & (RUNS["long"]["nll"] < 5)
SEEDS = "compare " + " ".join(f"base.h5,model=a,seed={seed} cand.h5,model=b,seed={seed}" for seed in (1, 2))
PAPER = "model,train_length,window,stride,ppl\na,,8,8,20\nb,,32,32,19\n"
PAPER_GAIN = at("terms.total.nats", np.log(20 / 19))
PUBLISHED = "published t.csv --baseline a --candidate b --window 32"
PLANNED = at("runs.0.windows", 4096 // 16)
UNRELATED = np.random.default_rng(0).permutation(RUNS["cand"]["nll"])
ALL_DIFFERENT = {"nll": np.resize(FLAT, 2_200_000), "token": np.arange(2_200_000) + 2**20}


def prompt(first_id, values):
    entries = [[value, first_id + i] for i, value in enumerate([None, *(-values)])]
    return lines({"meta_info": {"input_token_logprobs": entries}})


def answer(token):
    content = [{"token": token, "logprob": -x} for x in FLAT]
    usage = {"prompt_tokens": 5, "completion_tokens": len(content)}
    return lines({"choices": [{"logprobs": {"content": content}}], "usage": usage})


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
    "a baseline missing from a gate": option(
        "gate base.h5 --max-increase=90%", "give a baseline before it", f"{GATE} --max-increase=90%", RISE
    ),
    "a training length past every context": option(
        "tokens cand.h5,train_length=500 cand.h5,train_length=500 slide.h5",
        "train_length=",
        "tokens cand.h5,train_length=32 cand.h5,train_length=32 slide.h5",
        LONG_RANGE,
    ),
    "runs that do not look alike": Case(
        "compare base.h5 odd.npz",
        "align=trust",
        "earlytok {},align=trust",
        GAIN,
        {"odd.npz": {name: RUNS["cand"][name] for name in ("doc", "pos", "context")} | {"nll": UNRELATED}},
    ),
    "responses out of step": Case(
        "compare a.jsonl b.jsonl",
        "add shift=1",
        "earlytok {},shift=1",
        at("terms.total.nats", FLAT[1:].mean() / 2),
        {"a.jsonl": prompt(1, FLAT), "b.jsonl": prompt(2, FLAT[1:] / 2)},
    ),
    "too many tokens": Case(
        "tokens a.npz,window=32 a.npz,window=128 a.npz,window=32,stride=4",
        "token=none",
        "earlytok {} --token=none",
        at("long_range.nats", 0),
        {"a.npz": ALL_DIFFERENT},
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
    "a plan with no window": option(
        "plan --tokens=4096 --horizon=16", "with --window", "{} --window=64", PLANNED
    ),
    "a plan with too long a horizon": option(
        "plan --tokens=4096 --horizon=64 --window=64",
        "a smaller --horizon",
        "plan --tokens=4096 --horizon=16 --window=64",
        PLANNED,
    ),
    "a plan for too short a text": option(
        "plan --tokens=16 --horizon=16 --window=64",
        "a larger --tokens",
        "plan --tokens=4096 --horizon=16 --window=64",
        PLANNED,
    ),
    "slopes of one's own": option("slopes", "--slopes LIST", "{} --slopes 0.5,0.1", at("heads.1.slope", 0.1)),
}

CASES = ANALYSES | OPTIONS


@pytest.mark.parametrize("name", CASES)
def test_the_remedy_leads_to_the_right_number(earlytok, name):
    follow(earlytok, CASES[name])

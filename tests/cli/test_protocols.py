"""Each preset against a worked example, and against a simulation of the tool's own loop."""

import numpy as np
import pytest
from array_dumps import scores
from pytest import approx
from simulation import Model, save_csv

# The context of each of 11 tokens under a window of 4; 0 where it is not scored.
WORKED = {
    "fairseq": "1 2 3 4 1 2 3 4 1 2 3",
    "fairseq,overlap=2": "1 2 3 4 3 4 3 4 3 4 3",
    "fairseq,overlap=3": "1 2 3 4 4 4 4 4 4 4 4",
    "hf": "0 1 2 3 0 1 2 3 0 1 2",
    "hf,stride=2": "0 1 2 3 2 3 2 3 2 3 2",
    "hf,stride=1": "0 1 2 3 3 3 3 3 3 3 3",
    "lm-eval": "1 2 3 4 1 2 3 4 2 3 4",
    "llama.cpp": "0 0 0 3 0 0 0 3 0 0 0",
    "llama.cpp,stride=2,chunk=4": "0 0 2 3 2 3 2 3 2 3 0",
    "gptq": "0 1 2 3 0 1 2 3 0 0 0",
    "yarn,stride=2": "1 2 3 2 3 2 3 2 3 2 3",
    "cache": "0 1 2 3 4 5 5 5 5 5 5",
}


def inserts_start(keys):
    return keys.startswith(("fairseq", "lm-eval", "yarn"))


def derived(earlytok, keys, expected):
    """Whether a flat array gets the contexts in expected, which is by token of the text."""
    np.save(earlytok.folder / "a.npy", np.ones(len(expected)))
    found = scores(earlytok, f"a.npy,nll,protocol={keys}")
    return {pos - inserts_start(keys): context for _, pos, context, _ in found}


@pytest.mark.parametrize("keys", WORKED)
def test_the_worked_example(earlytok, keys):
    expected = {token: int(context) for token, context in enumerate(WORKED[keys].split()) if context != "0"}
    assert derived(earlytok, f"{keys},window=4", expected) == expected


def fairseq(count, window, stride):
    blocks = [(start, min(window - stride, start)) for start in range(0, count, stride)]
    return {
        t: carried + t - start + 1
        for start, carried in blocks
        for t in range(start, min(start + stride, count))
    }


def guide(count, window, stride, bos=0):
    contexts, done = {}, 0
    for start in range(0, count, stride):
        end = min(start + window - bos, count)
        contexts |= {t: t - start + bos for t in range(done, end) if t - start + bos}
        done = end
    return contexts


def harness(count, window, _):
    ends = [min(start + window, count) for start in range(0, count, window)]
    return {t: t - max(ends[t // window] - window, 0) + 1 for t in range(count)}


@pytest.mark.parametrize(("window", "stride"), [(7, 7), (7, 3), (8, 5), (8, 7), (64, 24)])
@pytest.mark.parametrize("count", [5, 64, 131])
def test_each_tools_loop(earlytok, count, window, stride):
    loops = {
        f"fairseq,overlap={window - stride}": fairseq(count, window, stride),
        f"hf,stride={stride}": guide(count, window, stride),
        "lm-eval": harness(count, window, stride),
        f"yarn,stride={stride - 1}": guide(count, window, stride - 1, bos=1),
    }
    for keys, expected in loops.items():
        assert derived(earlytok, f"{keys},window={window}", expected) == expected, keys


def test_lm_eval_refills_each_documents_last_window_across_batches(earlytok):
    sizes = [70_001, 100, 65_999]
    doc = np.repeat(np.arange(3), sizes)
    contexts = np.concatenate([list(harness(size, 1000, 0).values()) for size in sizes])
    np.savez(earlytok.folder / "a.npz", doc=doc, nll=contexts / 64)
    bins = earlytok.json("curve", "a.npz,protocol=lm-eval,window=1000", "--bins", 1)["runs"][0]["bins"]
    assert [row["nll"] for row in bins] == approx(np.arange(1, 1001) / 64)


def save_run(path, contexts, offset=1):
    """Text token t is the simulated model's pos t + offset."""
    token, context = np.array(list(contexts.items())).T
    losses = Model().loss(0, token + offset, context)
    save_csv(path, {"nll": losses})
    return dict(zip(token.tolist(), losses, strict=True))


@pytest.mark.parametrize("tokenizer_adds_bos", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_tools_pair_whatever_their_first_token(earlytok, tokenizer_adds_bos, order):
    a = save_run(earlytok.folder / "a.csv", harness(3000, 64, 0))
    b = save_run(earlytok.folder / "b.csv", guide(3000, 128, 128), offset=1 - tokenizer_adds_bos)
    result = earlytok.json(
        "compare", *["a.csv,protocol=lm-eval,window=64", "b.csv,protocol=hf,window=128"][::order]
    )
    gains = [a[token - tokenizer_adds_bos] - loss for token, loss in b.items()]
    assert (result["tokens"], result["terms"]["total"]["nats"]) == (
        len(gains),
        approx(order * np.mean(gains)),
    )


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("protocol=hf", "window="),
        ("protocol=gptq,window=8,stride=4", "stride=4"),
        ("window=4,stride=5", "protocol=hf"),
        ("protocol=fairseq,window=4,overlap=4", "overlap="),
        ("protocol=vllm", "lm-eval"),
        ("windw=4", "window"),
        ("window=0", "whole number"),
        ("at=4", "window="),
        ("window=8,at=4/8", "at most"),
    ],
)
def test_keys_that_cannot_hold(earlytok, keys, words):
    np.save(earlytok.folder / "a.npy", np.ones(9))
    assert words in earlytok.refusal("ppl", f"a.npy,nll,{keys}")


def test_an_option_for_all_dumps_leaves_a_windows_own_length(earlytok):
    np.save(earlytok.folder / "a.npy", np.ones((3, 16)))
    np.save(earlytok.folder / "b.npy", np.ones(48))
    assert [
        run["window"] for run in earlytok.json("ppl", "a.npy,nll", "b.npy,nll", "--window", 4)["runs"]
    ] == [16, 4]
    assert "rows=documents" in earlytok.refusal("ppl", "a.npy,nll,window=4")
    run = earlytok.json("ppl", "a.npy,nll,window=4,rows=documents")["runs"][0]
    assert (run["window"], run["documents"]) == (4, 3)


def test_overlap_is_not_ignored_without_its_preset(earlytok):
    np.save(earlytok.folder / "run.npy", np.arange(1.0, 12))
    assert "protocol=fairseq" in earlytok.refusal("curve", "run.npy,nll,window=4,overlap=2")

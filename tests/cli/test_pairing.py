"""Runs that are not on the same text are never compared, and runs that are always can be."""

import json

import numpy as np
import pytest
from pytest import approx
from simulation import Model, lengths, noise, save, score

SIZES = lengths(10)


def run(seed, sizes=SIZES, window=64, with_tokens=False, **model):
    scores = score(Model(seed, **model), sizes, window)
    token = (500 * (1 + noise(model.get("text", 0), scores["doc"], scores["pos"], 7))).astype(int)
    return scores | ({"token": token} if with_tokens else {})


@pytest.mark.parametrize("with_tokens", [False, True])
def test_another_text(earlytok, with_tokens):
    dumps = save(
        earlytok.folder, a=run(1, with_tokens=with_tokens), b=run(2, with_tokens=with_tokens, text=1)
    )
    assert "not on the same text" in earlytok.refusal("compare", *dumps)
    assert earlytok.json("compare", *dumps, "--align", "trust")["tokens"] == sum(SIZES)


def test_one_token_that_differs(earlytok):
    b = run(2, with_tokens=True)
    b["token"][(b["doc"] == 4) & (b["pos"] == 150)] += 1
    assert "document 4, position 150" in earlytok.refusal(
        "compare", *save(earlytok.folder, a=run(1, with_tokens=True), b=b)
    )


def test_some_documents_that_differ(earlytok):
    b = run(2)
    b["nll"] = np.where(b["doc"] >= 7, run(2, text=1)["nll"], b["nll"])
    assert "document 7" in earlytok.refusal("compare", *save(earlytok.folder, a=run(1), b=b))


def test_no_shared_tokens(earlytok):
    b = run(2)
    assert "shares no token" in earlytok.refusal(
        "compare", *save(earlytok.folder, a=run(1), b=b | {"doc": b["doc"] + 50})
    )


@pytest.mark.parametrize("shift", [1, -1, 2])
@pytest.mark.parametrize("with_tokens", [False, True])
def test_a_shift_is_named_and_mends_the_pair(earlytok, shift, with_tokens):
    a, b = (run(seed, [3000], with_tokens=with_tokens) for seed in (1, 2))
    cut = [max(-shift, 0), max(shift, 0)]
    bare = [
        {name: scores[name][first:] for name in scores.keys() & {"nll", "token"}}
        for scores, first in zip((a, b), cut, strict=True)
    ]
    dumps = save(earlytok.folder, a=bare[0], b=bare[1])
    assert f"b.h5,shift={shift}" in earlytok.refusal("compare", *dumps, "--window", 64)
    result = earlytok.json("compare", "a.h5", f"b.h5,shift={shift}", "--window", 64)
    assert result["terms"]["total"]["nats"] == approx((a["nll"] - b["nll"])[abs(shift) :].mean())


@pytest.mark.parametrize(("short", "long", "count"), [(64, 512, 8192), (256, 1024, 2048), (32, 64, 300_032)])
def test_two_bare_matrices_drift_and_the_printed_keys_align_them(earlytok, short, long, count):
    for name, seed, window in (("a", 1, short), ("b", 2, long)):
        pos = np.arange(count).reshape(-1, window)[:, 1:]
        np.save(earlytok.folder / f"{name}.npy", Model(seed).loss(0, pos, np.arange(1, window)))
    aligned = earlytok.refusal("compare", "a.npy,nll", "b.npy,nll").split()[-2:]
    assert aligned == [f"a.npy,nll,protocol=hf,window={short}", f"b.npy,nll,protocol=hf,window={long}"]
    assert earlytok.json("compare", *aligned)["tokens"] == count - count // short


@pytest.mark.parametrize("given", [63, 64])
def test_a_flat_array_may_state_its_window_either_way(earlytok, given):
    pos = np.arange(6400).reshape(-1, 64)[:, 1:]
    np.save(earlytok.folder / "a.npy", Model(1).loss(0, pos, np.arange(1, 64)).ravel())
    save(earlytok.folder, b=run(2, [6399], window=256))
    assert "protocol=hf,window=64 b.h5" in earlytok.refusal("compare", f"a.npy,nll,window={given}", "b.h5")


def test_a_further_dump_is_checked_too(earlytok):
    save(earlytok.folder, a=run(1), b=run(2, window=256), c=run(2, text=1))
    assert "c.h5" in earlytok.refusal("compare", "a.h5", "b.h5", "c.h5,model=candidate")


def test_a_model_that_collapses_into_noise_is_still_compared(earlytok):
    a, b = run(1, [60_000]), run(2, [60_000], window=60_000)
    b["nll"] = np.where(b["context"] > 2048, 9 + noise(b["pos"]), b["nll"])
    assert earlytok.json("compare", *save(earlytok.folder, a=a, b=b))["terms"]["total"]["nats"] < -4


@pytest.mark.parametrize("sizes", [[3], [1] * 40, [2] * 300])
def test_tiny_documents_raise_no_alarm(earlytok, sizes):
    assert earlytok.json("compare", *save(earlytok.folder, a=run(1, sizes), b=run(2, sizes)))[
        "tokens"
    ] == sum(sizes)


def test_responses_without_ids_pair_by_their_tokens(earlytok):
    def write(name, prompts, loss):
        lines = [
            {
                "meta_info": {
                    "input_token_logprobs": [
                        [-loss * token if i else None, token, None] for i, token in enumerate(prompt)
                    ]
                }
            }
            for prompt in prompts
        ]
        (earlytok.folder / name).write_text("\n".join(map(json.dumps, lines)))

    prompts = [[1, 2, 3], [1, 5], [1, 2, 3], [4, 4, 4, 9]]
    write("a.jsonl", prompts, 1)
    write("b.jsonl", prompts[::-1], 0.5)
    result = earlytok.json("compare", "a.jsonl", "b.jsonl")
    assert (result["tokens"], result["terms"]["total"]["nats"]) == (8, approx(0.5 * 32 / 8))


class TestTokenizers:
    def runs(self):
        fine = run(1, [2 * size for size in SIZES], with_tokens=True)
        coarse = run(2, with_tokens=True, text=1)
        return fine | {"bytes": np.full(2 * sum(SIZES), 2)}, coarse | {"bytes": np.full(sum(SIZES), 4)}

    def test_they_compare_in_bits_per_byte(self, earlytok):
        fine, coarse = self.runs()
        result = earlytok.json("compare", *save(earlytok.folder, a=fine, b=coarse))
        assert "nats" not in result["terms"]["total"]
        assert (
            "bits per byte ({low:.3f} to {high:.3f})".format(**result["bits_per_byte"]) in result["verdict"]
        )
        assert result["bits_per_byte"]["gain"] == approx(
            (fine["nll"].sum() - coarse["nll"].sum()) / (4 * sum(SIZES) * np.log(2))
        )

    def test_documents_of_other_lengths_do_not(self, earlytok):
        fine, coarse = self.runs()
        coarse["bytes"][coarse["doc"] == 3] = 5
        assert "document 3: its tokens are not those" in earlytok.refusal(
            "compare", *save(earlytok.folder, a=fine, b=coarse)
        )


@pytest.mark.parametrize("documents", [10, 1500], ids=["within the survey", "past it"])
def test_tokens_decide_for_a_further_dump_whose_losses_do_not_correlate(earlytok, documents):
    sizes = lengths(documents)
    candidate = run(2, sizes, 256, with_tokens=True)
    untrained, tokens = Model(1, text=1), candidate["token"]
    baseline, sliding = (score(untrained, sizes, 64, stride) | {"token": tokens} for stride in (64, 8))
    dumps = save(earlytok.folder, a=baseline, b=candidate, c=sliding)
    assert earlytok.json("compare", *dumps) == earlytok.json("compare", *dumps, "--align=trust")
    save(earlytok.folder, c=sliding | {"token": tokens + 1})
    assert "tokens differ from those of b.h5" in earlytok.refusal("compare", *dumps)

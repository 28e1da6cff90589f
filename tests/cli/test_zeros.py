"""Exact zeros, which are judged alike in every format, layout and order."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from array_dumps import scores
from pytest import approx
from saved_rows import ANY_ORDER, FORMS, mean_of, ordinary, ppl, save


def predictable(name="predictable"):
    """SmolLM2-135M on repetitive text."""
    return np.load(Path(__file__).parent / "recorded" / f"{name}.npz")["nll"].astype(float)


def masked(kind):
    nll = predictable() if kind == "among easy tokens" else ordinary()
    for row, losses in enumerate(nll):
        spans = {
            "prompt": slice(0, 20 + row),
            "turn": slice(10 + row, 30),
            "short padding": slice(64 - row % 4, 64),
            "single cells": slice(5 + row, None, 25),
            "among easy tokens": slice(200, 260),
        }
        losses[spans[kind]] = 0
    return nll


@pytest.mark.parametrize("form", ANY_ORDER)
@pytest.mark.parametrize("kind", ["prompt", "turn", "short padding", "single cells", "among easy tokens"])
def test_masks_stop_the_run_and_each_remedy_gives_its_number(earlytok, form, kind):
    nll = masked(kind)
    name = save(earlytok, form, nll=nll)
    message = earlytok.refusal("ppl", name)
    assert f"{(nll == 0).sum()} scores" in message and "zeros=padding" in message and "zeros=keep" in message
    assert ppl(earlytok, f"{name},zeros=padding") == mean_of(nll[nll > 0])
    assert ppl(earlytok, f"{name},zeros=keep") == mean_of(nll)


@pytest.mark.parametrize("form", ANY_ORDER)
@pytest.mark.parametrize(("kind", "keys"), [("turn", ""), ("prompt", ",left=context")])
def test_dropped_zeros_keep_their_positions(earlytok, form, kind, keys):
    nll = masked(kind)
    found = scores(earlytok, f"{save(earlytok, form, nll=nll)},zeros=padding,window=64{keys}")
    expected = [(str(doc), cell + 1, cell + 1) for doc, cell in zip(*np.nonzero(nll), strict=True)]
    assert sorted(score[:3] for score in found) == sorted(expected)


def test_the_documents_of_a_table_may_alternate(earlytok):
    (earlytok.folder / "a.csv").write_text("doc,nll\na,1\na,0\nb,2\na,0\nb,3\na,4\n")
    found = scores(earlytok, "a.csv,zeros=padding,ids=continue")
    assert [(doc, pos) for doc, pos, _, _ in found] == [("a", 1), ("a", 4), ("b", 1), ("b", 2)]


@pytest.mark.parametrize("form", ANY_ORDER)
@pytest.mark.parametrize("precision", ["float32", "four decimals", "two decimals", "bfloat16"])
def test_real_zeros_stay_and_check_gives_their_share(earlytok, form, precision):
    nll = predictable("predictable_bf16" if precision == "bfloat16" else "predictable")
    nll = nll.round({"four decimals": 4, "two decimals": 2}.get(precision, 15))
    name = save(earlytok, form, nll=nll)
    assert ppl(earlytok, name) == mean_of(nll)
    assert earlytok.json("check", name)["runs"][0]["zero_share"] == approx((nll == 0).mean())


def test_check_prints_the_share_when_there_are_none(earlytok):
    printed = earlytok.run("check", save(earlytok, "rows.npz", nll=ordinary())).stdout
    assert "zeros" in printed and "0.0%" in printed


@pytest.mark.parametrize("decimals", [2, 3, 4])
@pytest.mark.parametrize("shape", [(4, 100), (40, 5000)])
def test_ordinary_losses_that_round_to_zero(earlytok, decimals, shape):
    nll = ordinary(*shape).round(decimals)
    assert ppl(earlytok, save(earlytok, "rows.npz", nll=nll)) == mean_of(nll)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("span", [slice(100, 170), slice(506, 512)])
def test_runs_that_hide_in_a_pile_of_real_zeros(earlytok, form, span):
    nll = predictable().round(4)
    nll[:, span] = 0
    assert "longer runs than their rate" in earlytok.refusal("ppl", save(earlytok, form, nll=nll))


def test_a_passage_that_the_model_knows_by_heart(earlytok):
    nll = predictable().round(4)
    nll[2, 300:402] = [1e-4, *[0] * 100, 3]
    assert ppl(earlytok, save(earlytok, "rows.npz", nll=nll)) == mean_of(nll)


def test_a_cached_prefix_among_real_zeros(earlytok):
    nll = np.c_[np.full(6, np.nan), predictable().round(4)]
    nll[3, 1:4] = 0
    name = save(earlytok, "lists.jsonl", nll=nll)
    message = earlytok.refusal("ppl", name)
    assert "line 4" in message and "prefix cache" in message
    found = scores(earlytok, f"{name},zeros=padding")
    assert [pos for _, pos, _, _ in found] == np.nonzero(nll > 0)[1].tolist()
    assert ppl(earlytok, f"{name},zeros=keep") == mean_of(nll[:, 1:])


@pytest.mark.parametrize("is_response", [False, True])
def test_greedy_output_that_is_all_zeros(earlytok, is_response):
    steps = [{"token": f"t{i}", "logprob": 0.0} for i in range(4)]
    response = {"object": "chat.completion", "choices": [{"index": 0, "logprobs": {"content": steps}}]}
    (earlytok.folder / "a.json").write_text(json.dumps(response if is_response else {"steps": steps}))
    assert "greedy" in earlytok.refusal("ppl", "a.json")
    assert ppl(earlytok, "a.json,zeros=keep") == (4, 0)


@pytest.mark.parametrize("is_flat", [False, True])
def test_the_transformers_guide_s_loop_with_its_masked_cells(earlytok, is_flat):
    window, stride = 16, 6
    rows = ordinary(5, window - 1)
    rows[1:, : window - stride - 1] = 0
    rows[2, -2] = 0
    np.save(earlytok.folder / "a.npy", rows.ravel() if is_flat else rows)
    name = f"a.npy,nll,protocol=hf,window={window},stride={stride}"
    assert "zeros=padding" in earlytok.refusal("ppl", name)
    expected = [(row * stride + cell + 1, cell + 1) for row, cell in zip(*np.nonzero(rows), strict=True)]
    assert [score[1:3] for score in scores(earlytok, f"{name},zeros=padding")] == expected


@pytest.mark.parametrize("form", ANY_ORDER)
@pytest.mark.parametrize("documents", [1, 3])
def test_a_placeholder_for_each_first_token(earlytok, form, documents):
    nll = predictable()[:documents]
    nll[:, 0] = 0
    name = save(earlytok, form, nll=nll)
    assert "starts with an exact zero" in earlytok.refusal("ppl", name)
    assert ppl(earlytok, f"{name},zeros=padding") == mean_of(nll[:, 1:])
    assert ppl(earlytok, f"{name},zeros=keep") == mean_of(nll)


def test_a_placeholder_at_a_stated_context(earlytok):
    (earlytok.folder / "a.csv").write_text("context,nll\n1,0\n2,3.25\n3,1.5\n")
    assert "placeholder" in earlytok.refusal("ppl", "a.csv")
    assert [score[2:] for score in scores(earlytok, "a.csv,zeros=padding")] == [(2, 3.25), (3, 1.5)]


def test_an_answer_s_first_token_may_be_certain(earlytok):
    (earlytok.folder / "a.csv").write_text("nll\n0\n3.25\n1.25\n")
    assert ppl(earlytok, "a.csv,scored=generated") == (3, 1.5)


@pytest.mark.parametrize("form", FORMS)
def test_the_zero_that_shifted_labels_leave_at_each_row_s_end(earlytok, form):
    nll = predictable()
    nll[:, -1] = 0
    assert "ends with one" in earlytok.refusal("ppl", save(earlytok, form, nll=nll))


@pytest.mark.parametrize(
    ("name", "decimals"), [("predictable_bf16", 15), ("predictable", 2), ("predictable", 1)]
)
def test_text_that_is_mostly_real_zeros(earlytok, name, decimals):
    nll = predictable(name)[[0, 3]].round(decimals)
    assert (nll == 0).mean() > 2 / 3
    for rows in (nll, nll[:1], nll[1:], np.tile(nll, (50, 1)), nll[:, :200]):
        assert ppl(earlytok, save(earlytok, "rows.npz", nll=rows)) == mean_of(rows)


@pytest.mark.parametrize(
    ("name", "decimals"),
    [("predictable_bf16", 15), ("predictable", 15), ("predictable", 4), ("predictable", 2)],
)
def test_short_stretches_of_predictable_text(earlytok, name, decimals):
    for nll in predictable(name)[:, :480].round(decimals).reshape(-1, 1, 60):
        assert ppl(earlytok, save(earlytok, "rows.npz", nll=nll)) == mean_of(nll)


def test_rare_real_zeros_in_a_large_dump(earlytok):
    nll = ordinary(1, 4_000_000).round(5)
    assert 2 < (nll == 0).sum() < 20
    assert ppl(earlytok, save(earlytok, "rows.npz", nll=nll)) == mean_of(nll)


def test_a_placeholder_after_each_null(earlytok):
    nll = np.c_[np.full(6, np.nan), np.zeros(6), predictable().round(4)]
    assert "starts with one" in earlytok.refusal("ppl", save(earlytok, "lists.jsonl", nll=nll))


def test_a_placeholder_at_position_0_among_real_zeros(earlytok):
    nll = np.c_[np.zeros(6), predictable().round(4)]
    name = save(earlytok, "table.csv", nll=nll, pos=np.indices(nll.shape)[1])
    assert ppl(earlytok, name) == mean_of(nll[:, 1:])


@pytest.mark.parametrize("form", FORMS)
def test_short_padding_of_a_few_rows_at_three_decimals(earlytok, form):
    nll = ordinary().round(3)
    nll[1:4, -3:] = 0
    assert "zeros=padding" in earlytok.refusal("ppl", save(earlytok, form, nll=nll))


def real_losses(count):
    with h5py.File(Path(__file__).parents[2] / "data" / "alibi_w512.h5") as file:
        return np.abs(file["nll"][: count // 500 + 1, 12:].ravel()[:count])


@pytest.mark.parametrize("form", ["rows.npz", "table.csv"])
@pytest.mark.parametrize("precision", ["float16", "four decimals"])
@pytest.mark.parametrize("span", [slice(30, 33), slice(61, 64), slice(5, 64, 6)])
def test_a_few_masks_in_a_small_dump(earlytok, form, precision, span):
    for nll in real_losses(2048).reshape(8, 4, 64):
        nll = nll.astype("float16") if precision == "float16" else nll.astype(float).round(4)
        nll[1, span] = 0
        assert "zeros=padding" in earlytok.refusal("ppl", save(earlytok, form, nll=nll))


def test_float16_storage_is_not_taken_for_a_float16_log_softmax(earlytok):
    nll = ordinary(1, 300)
    nll[0, 10:290:20] = np.geomspace(0.0012, 0.03, 14)
    nll[0, 55:57] = 0
    stepped = np.log1p(np.round(np.expm1(nll) * 1024) / 1024).astype("float16")
    assert ppl(earlytok, save(earlytok, "rows.npz", nll=stepped)) == mean_of(stepped)
    assert "2 scores" in earlytok.refusal("ppl", save(earlytok, "rows.npz", nll=nll.astype("float16")))


def test_a_least_loss_that_comes_twice_is_not_the_precision(earlytok):
    nll = np.maximum(ordinary(24, 128).round(4), 0.1)
    nll[:, 2] = nll[:, 4] = np.geomspace(0.0005, 0.016, 24).round(4)
    nll[:, 8::10] = 0
    assert "too many" in earlytok.refusal("ppl", save(earlytok, "rows.npz", nll=nll))


def test_a_stronger_model_s_lone_zeros_in_ordinary_text(earlytok):
    nll = real_losses(36_000).astype(float)
    nll = np.nan_to_num(np.where(nll < 1, nll**1.6, nll), nan=2).round(4)
    for part in nll.reshape(12, 1, 3000):
        assert ppl(earlytok, save(earlytok, "rows.npz", nll=part)) == mean_of(part)

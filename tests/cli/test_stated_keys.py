"""What the user says of a dump is never overruled in silence, and the advice leads to the right number."""

import json

import numpy as np
import pytest
from pytest import approx
from simulation import Model, lengths, save, save_csv, score

WINDOW, STRIDE, TOKENS = 32, 16, 150
GUIDE = f"protocol=hf,window={WINDOW},stride={STRIDE}"


def guide_loop():
    """Each window's start and the losses that it counts, which are 1 + context / 100."""
    windows, end = [], 1
    for start in range(0, TOKENS, STRIDE):
        first, end = end, min(start + WINDOW, TOKENS)
        windows.append((start, [1 + (pos - start) / 100 for pos in range(first, end)]))
        if end == TOKENS:
            return windows
    raise AssertionError


def assert_guide(earlytok, dump):
    bins = earlytok.json("curve", dump, "--bins=1")["runs"][0]["bins"]
    assert sum(row["tokens"] for row in bins) == TOKENS - 1
    assert [row["nll"] for row in bins] == approx([1 + row["from"] / 100 for row in bins])


@pytest.mark.parametrize("order", [1, -1])
def test_a_start_does_not_overrule_the_protocol(earlytok, order):
    lines = [json.dumps({"begin_loc": start, "losses": losses}) for start, losses in guide_loop()[::order]]
    (earlytok.folder / "run.jsonl").write_text("\n".join(lines))
    assert_guide(earlytok, f"run.jsonl,{GUIDE}")
    assert "a window starts at" in earlytok.refusal("ppl", f"run.jsonl,protocol=hf,window={WINDOW},stride=15")


def test_a_list_a_window_is_not_taken_for_documents(earlytok):
    (earlytok.folder / "run.json").write_text(json.dumps([losses for _, losses in guide_loop()]))
    assert "add rows=stream" in earlytok.refusal("curve", f"run.json,nll,{GUIDE}")
    assert_guide(earlytok, f"run.json,nll,{GUIDE},rows=stream")


@pytest.mark.parametrize("has_start", [False, True])
def test_padded_rows_of_scored_tokens_are_not_taken_for_whole_windows(earlytok, has_start):
    starts, rows = zip(*guide_loop(), strict=True)
    nll = np.array([row + [np.nan] * (WINDOW - 1 - len(row)) for row in rows])
    np.savez(earlytok.folder / "run.npz", nll=nll, **({"begin_loc": starts} if has_start else {}))
    assert "add rows=stream" in earlytok.refusal("ppl", f"run.npz,{GUIDE}")
    assert_guide(earlytok, f"run.npz,{GUIDE},rows=stream")


def test_a_flat_array_is_pointed_to_the_guides_protocol(earlytok):
    np.save(earlytok.folder / "run.npy", np.concatenate([losses for _, losses in guide_loop()]))
    assert "protocol=hf" in earlytok.refusal("curve", "run.npy,nll")
    assert_guide(earlytok, f"run.npy,nll,{GUIDE}")


def test_keys_must_agree_with_the_contexts_in_the_file(earlytok):
    scores = score(Model(), lengths(3), 64, 16)
    (name,) = save(earlytok.folder, run=scores)
    for keys in ("window=64", "window=64,stride=16"):
        assert earlytok.json("ppl", f"{name},{keys}")["runs"][0]["nll"] == approx(scores["nll"].mean())
    assert earlytok.json("ppl", name, "--window=32")["runs"][0]["window"] == 64
    for keys in ("window=32", "window=64,stride=64", "protocol=hf,window=64"):
        assert "context=none" in earlytok.refusal("ppl", f"{name},{keys}")
    assert earlytok.json("ppl", f"{name},window=32,context=none")["runs"][0]["window"] == 32


@pytest.mark.parametrize(
    ("name", "unit", "base"),
    [("surp", "bits", 2), ("bits_per_token", "bits", 2), ("neg_log10_p", "log10", 10)],
)
def test_a_name_that_hints_at_a_base_needs_its_unit(earlytok, name, unit, base):
    save_csv(earlytok.folder / "run.csv", {"word": ["a", "b"], name: [1.0, 3.0]})
    assert f"unit={unit}" in earlytok.refusal("ppl", f"run.csv,nll={name}")
    assert earlytok.json("ppl", f"run.csv,nll={name},unit={unit}")["runs"][0]["ppl"] == approx(base**2)


@pytest.mark.parametrize("name", ["run.csv", "run.npz", "run.json"])
@pytest.mark.parametrize("place", ["position", "doc"])
def test_means_beside_a_count_are_not_tokens(earlytok, name, place):
    columns = {place: [1, 2, 3], "mean_loss": [5.0, 3.0, 1.0], "Count": [400, 20, 3]}
    if name == "run.csv":
        save_csv(earlytok.folder / name, columns)
    elif name == "run.npz":
        np.savez(earlytok.folder / name, **columns)
    else:
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        (earlytok.folder / name).write_text(json.dumps(rows))
    assert "add count=none" in earlytok.refusal("ppl", f"{name},nll=mean_loss")
    assert earlytok.json("ppl", f"{name},nll=mean_loss,count=none")["runs"][0]["nll"] == approx(3)


def test_a_count_beside_named_tokens_is_something_else(earlytok):
    save_csv(earlytok.folder / "run.csv", {"token": [7, 9], "nll": [1.0, 3.0], "count": [400, 20]})
    assert earlytok.json("ppl", "run.csv")["runs"][0]["nll"] == approx(2)


def test_a_first_score_that_is_not_null_is_kept(earlytok):
    logprobs = {"tokens": [" a", " b", " c"], "token_logprobs": [-7.0, -2.0, -3.0]}
    (earlytok.folder / "run.json").write_text(json.dumps({"choices": [{"index": 0, "logprobs": logprobs}]}))
    assert earlytok.json("ppl", "run.json,logprob=token_logprobs")["runs"][0]["nll"] == approx(4)


@pytest.mark.parametrize(
    ("content", "path"),
    [
        ({"0": {"lp": [-1.0, -2.0]}, "1": {"lp": [-3.0]}, "throughput": [51.5, 52.0]}, "*.lp[]"),
        ({"loss": 9.0, "out": {"doc": [-1.0, -2.0, -3.0]}}, "out.doc"),
        ({"logprobs": [-9.0], "usage": {"choices": [-1.0, -2.0, -3.0]}}, "usage.choices[]"),
        ({"runs": {"a": {"lp": [-9.0]}, "b": {"lp": [-1.0, -2.0, -3.0]}}}, "runs.b.lp"),
        ({"data": [{"mask": -1.0}, {"mask": -2.0}, {"mask": -3.0}]}, "data[].mask"),
    ],
)
def test_a_correct_path_works_whatever_its_names_and_siblings(earlytok, content, path):
    (earlytok.folder / "run.json").write_text(json.dumps(content))
    run = earlytok.json("ppl", f"run.json,logprob={path}")["runs"][0]
    assert (run["tokens"], run["nll"]) == (3, approx(2))


def test_means_by_position_beside_a_count_of_documents(earlytok):
    save_csv(earlytok.folder / "run.csv", {"pos": [1, 2], "loss": [5.0, 3.0], "num_docs": [400, 20]})
    assert "add count=none" in earlytok.refusal("ppl", "run.csv")
    (earlytok.folder / "run.json").write_text('{"num_docs": 2, "nll": [[1, 2], [3]]}')
    assert earlytok.json("ppl", "run.json")["runs"][0]["nll"] == 2

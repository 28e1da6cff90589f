"""Capture from lm-evaluation-harness, through its own command and a local task."""

import json
import os
import subprocess
import sys

import earlytok
import h5py
import numpy as np
import pytest
from earlytok.score import score


def evaluate(folder, texts, model_args, *options):
    """The harness's results for a perplexity task on texts."""
    (folder / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    task = {
        "task": "local",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(folder / "texts.jsonl")}},
        "test_split": "test",
        "output_type": "loglikelihood_rolling",
        "doc_to_text": "",
        "doc_to_target": "text",
        "metric_list": [{"metric": "bits_per_byte"}],
    }
    (folder / "local.yaml").write_text(json.dumps(task))
    command = [sys.executable, "-m", "earlytok.harness", "--model", "earlytok", "--model_args", model_args]
    command += [
        "--tasks",
        "local",
        "--include_path",
        ".",
        "--device",
        "cpu",
        "--output_path",
        "out",
        *options,
    ]
    environment = os.environ | {"HF_DATASETS_CACHE": str(folder / "cache"), "HF_DATASETS_OFFLINE": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (results,) = folder.glob("out/**/results*.json")
    return json.loads(results.read_text())["results"]["local"]


def test_bits_per_byte_equal_the_harnesss(real_texts, tmp_path):
    results = evaluate(tmp_path, real_texts, "pretrained=distilbert/distilgpt2,dtype=float32,dump=run.h5")
    theirs, ours = results["bits_per_byte,none"], earlytok.ppl(tmp_path / "run.h5").runs[0]
    print(f"\nharness {theirs:.9f}, ours {ours.bits_per_byte:.9f} on {ours.tokens} tokens")
    assert ours.documents == len(real_texts)
    assert ours.bits_per_byte == pytest.approx(theirs, abs=1e-5)


def test_each_captured_score_has_the_harnesss_context(tiny, tiny_folder, tokenizer, texts, tmp_path):
    window = 16
    arguments = f"pretrained={tiny_folder},max_length={window},dump=run.h5"
    results = evaluate(tmp_path, [*texts, texts[0]], arguments, "--batch_size", "5")
    assert earlytok.ppl(tmp_path / "run.h5").runs[0].bits_per_byte == pytest.approx(
        results["bits_per_byte,none"], abs=1e-5
    )
    score(tiny("gpt2"), tokenizer, texts, tmp_path / "all.h5", window=window, stride=1, all_positions=True)
    with h5py.File(tmp_path / "run.h5") as captured, h5py.File(tmp_path / "all.h5") as everything:
        for index, text in enumerate(texts):
            rows = captured["doc"].asstr()[:] == f"local/{index}"
            pos, context = captured["pos"][:][rows], captured["context"][:][rows]
            count = len(tokenizer(text).input_ids)
            # The last window is filled backwards.
            refilled = (pos > count - count % window) & (count > window)
            assert np.array_equal(context, np.where(refilled, window - (count - pos), (pos - 1) % window + 1))
            losses = everything["nll"][:][everything["doc"].asstr()[:] == str(index)]
            np.testing.assert_allclose(
                captured["nll"][:][rows], losses[pos - context, context - 1], atol=1e-4
            )

"""Results do not depend on threads, locale, the order of rows or sharding; and ordered input streams."""

import os
import subprocess
import sys

import h5py
import numpy as np
import pytest
from pytest import approx
from simulation import KNEE, Model, flatten, lengths, save, save_csv, save_shards, score, score_windows, take

BASE, CAND = Model(seed=1, handicap=0.1), Model(seed=2, long_range=0.05)
TEXTS = {"documents": lengths(14, 500, 12_000), "hashed": lengths(1300, 1, 120), "stream": [90_000]}
COMMANDS = [("curve", "c"), ("windows", "b", "c"), ("compare", "a", "b"), ("compare", "a", "b", "c")]


def numbers(node):
    if isinstance(node, dict):
        node = {key: part for key, part in node.items() if key != "findings"}
    if isinstance(node, dict | list):
        return [
            number for part in (node.values() if isinstance(node, dict) else node) for number in numbers(part)
        ]
    return [] if isinstance(node, str) else [-1 if node is None else float(node)]


@pytest.fixture(scope="module", params=TEXTS.values(), ids=TEXTS)
def runs(request):
    sizes = request.param
    return {
        "a": score(BASE, sizes, KNEE),
        "b": score(CAND, sizes, 200),
        "c": score_windows(CAND, sizes, 16, 2),
    }


def run_all(earlytok, ending, *options, **run_options):
    return [
        earlytok.json(
            command,
            *(name + ending for name in names),
            *options,
            *(["--horizon", 16] if command == "compare" else []),
            **run_options,
        )
        for command, *names in COMMANDS
    ]


def test_the_same_bits_for_any_threads_and_locale(earlytok, runs):
    save(earlytok.folder, **runs)
    expected = run_all(earlytok, ".h5", "--threads", 1)
    assert run_all(earlytok, ".h5", "--threads", 2) == expected
    assert run_all(earlytok, ".h5", "--threads", 7, env=os.environ | {"LC_ALL": "de_DE.UTF-8"}) == expected


def rows_of(columns):
    return np.arange(len(columns["doc"]))


def shuffled(path, columns, index):
    table = flatten(columns) if "start" in columns else columns
    save_shards(
        path, take(table, np.random.default_rng(index).permutation(rows_of(table))), rows_of(table) % 2
    )


def token_by_token(path, columns, index):
    table = flatten(columns) if "start" in columns else columns
    save_shards(path, table, [np.lexsort((table["context"], table["pos"], table["doc"]))])


def contiguous(path, columns, index):
    save_shards(path, columns, rows_of(columns) * (5 + index) // len(columns["doc"]))


def dealt_by_document(path, columns, index):
    save_shards(path, columns, columns["doc"] % (2 + index))


def dealt_by_window(path, columns, index):
    save_shards(path, columns, rows_of(columns) // (1 if "start" in columns else 100) % 3)


def other_document_orders(path, columns, index):
    rank = np.random.default_rng(index).permutation(columns["doc"].max() + 1)
    save_shards(path, columns, [np.argsort(rank[columns["doc"]], kind="stable")])


def padded_by_a_sampler(path, columns, index):
    doc = columns["doc"]
    save_shards(
        path, columns, [doc % 2 == 0, np.concatenate([np.flatnonzero(doc % 2), np.flatnonzero(doc == 0)])]
    )


@pytest.mark.parametrize(
    "arrange",
    [
        shuffled,
        token_by_token,
        contiguous,
        dealt_by_document,
        dealt_by_window,
        other_document_orders,
        padded_by_a_sampler,
    ],
)
def test_any_order_and_sharding(earlytok, runs, arrange):
    save(earlytok.folder, **runs)
    for index, (name, columns) in enumerate(runs.items()):
        arrange(earlytok.folder / name, columns, index)
    assert numbers(run_all(earlytok, "")) == approx(numbers(run_all(earlytok, ".h5")), rel=1e-9, abs=1e-9)


def test_text_ids_and_documents_that_one_run_lacks(earlytok):
    runs = [score(model, lengths(900, 50, 200), 64) for model in (BASE, CAND)]
    for name, run, missing in (("a", runs[0], 7), ("b", runs[1], 3)):
        kept = take(run, run["doc"] % missing > 0)
        save_csv(
            earlytok.folder / f"{name}.csv", kept | {"doc": np.char.add("book-", kept["doc"].astype(str))}
        )
    shared = (runs[0]["doc"] % 7 > 0) & (runs[0]["doc"] % 3 > 0)
    result = earlytok.json("compare", "a.csv", "b.csv")
    assert (result["tokens"], result["documents"]) == (shared.sum(), len(set(runs[0]["doc"][shared])))
    assert result["terms"]["total"]["nats"] == approx((runs[0]["nll"] - runs[1]["nll"])[shared].mean())


def test_more_interleaved_shards_than_can_be_open(earlytok):
    windows = score_windows(CAND, [40_000], 64)
    save_shards(earlytok.folder / "a", windows, rows_of(windows) % 300)
    assert earlytok.json("ppl", "a")["runs"][0]["nll"] == approx(np.nanmean(windows["nll"]))


def test_interleaved_documents_go_on_counting(earlytok):
    (earlytok.folder / "a.csv").write_text("doc,nll\na,\nb,\na,4\nb,6\na,2\nb,1\na,8\n")
    bins = earlytok.json("curve", "a.csv,window=full")["runs"][0]["bins"]
    assert [row["nll"] for row in bins] == [5, 1.5, 8]


def peak_megabytes(earlytok, *arguments):
    """From a small parent, since a child's peak starts at its parent's."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", script, earlytok.binary, *arguments, "--threads", "2"]
    return int(subprocess.check_output(command, cwd=earlytok.folder)) / 1024


@pytest.mark.skipif("EARLYTOK_SANITIZED" in os.environ, reason="sanitisers use memory of their own")
def test_one_enormous_document_streams(earlytok):
    """48 million scores would take 384 MB as doubles."""
    block = np.random.default_rng(0).exponential(2, 1 << 20).astype("f2") + np.float16(0.5)
    with h5py.File(earlytok.folder / "a.h5", "w") as file:
        losses = file.create_dataset("nll", (46 << 20,), "f2")
        for start in range(0, len(losses), len(block)):
            losses[start : start + len(block)] = block
    for command in (
        ["ppl", "a.h5"],
        ["curve", "a.h5,window=full"],
        ["windows", "a.h5,window=1024"],
        ["compare", "a.h5,window=1024,model=a", "a.h5,window=full,model=b"],
    ):
        assert peak_megabytes(earlytok, *command) < 128, command


@pytest.mark.skipif("EARLYTOK_SANITIZED" in os.environ, reason="sanitisers use memory of their own")
def test_the_most_domains_in_every_group_fit_the_bound(earlytok):
    """Each of the 1,024 groups has sums for each of the 4,096 domains."""
    random, count = np.random.default_rng(0), 400_000
    columns = {
        "doc": np.arange(count) // 20,
        "group": random.integers(0, 4096, count),
        "bytes": np.full(count, 3),
    }
    save(earlytok.folder, a=columns | {"nll": 0.5 + random.exponential(2, count)})
    assert peak_megabytes(earlytok, "ppl", "a.h5") < 192

"""Results do not depend on threads, locale, the order of rows or sharding, and nor does the memory bound."""

import json
import os
import resource
import signal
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


def test_windows_dealt_out_over_many_shards(earlytok):
    windows = score_windows(CAND, [40_000], 64)
    save_shards(earlytok.folder / "a", windows, rows_of(windows) % 300)
    assert earlytok.json("ppl", "a")["runs"][0]["nll"] == approx(np.nanmean(windows["nll"]))


def test_interleaved_documents_go_on_counting(earlytok):
    (earlytok.folder / "a.csv").write_text("doc,nll\na,\nb,\na,4\nb,6\na,2\nb,1\na,8\n")
    bins = earlytok.json("curve", "a.csv,window=full,ids=continue")["runs"][0]["bins"]
    assert [row["nll"] for row in bins] == [5, 1.5, 8]


def save_documents(path, order, losses):
    """Each document is a row of losses, in which zeros and NaN may pad."""
    if path.suffix == ".jsonl":
        path.write_text(
            "".join(json.dumps({"doc": f"d{doc}", "nll": losses[doc].tolist()}) + "\n" for doc in order)
        )
    elif path.suffix == ".csv":
        save_csv(path, {"doc": np.repeat(order, losses.shape[1]), "nll": losses[order].ravel()})
    elif path.suffix == ".npz":
        np.savez(path, doc=order, nll=losses[order])
    else:
        with h5py.File(path, "w") as file:
            file["doc"] = order
            file.create_dataset(
                "nll", data=losses[order], compression="gzip" if "gzip" in path.name else None
            )


def how_it_is_read(earlytok, *dumps):
    lines = " ".join(earlytok.run("check", *dumps).stdout.split())
    streams = [run["streams"] for run in earlytok.json("check", *dumps)["runs"]]
    return streams, "by seeking" in lines, "temporary file" in lines


@pytest.mark.parametrize(
    ("ending", "keys"),
    [
        (".h5", ""),
        (".gzip.h5", ""),
        (".npz", ""),
        (".csv", ",window=100"),
        (".csv", ",window=100,stride=30"),
        (".jsonl", ",window=100"),
    ],
)
def test_a_swapped_pair_is_sought_and_changes_nothing(earlytok, ending, keys):
    random = np.random.default_rng(0)
    losses = random.exponential(2, (120, 1500)).round(3) + 0.1
    for row in losses:
        row[random.integers(800, 1500) :] = 0
    order = np.arange(len(losses))
    save_documents(earlytok.folder / f"a{ending}", order, losses)
    save_documents(earlytok.folder / f"b{ending}", order, losses * 0.9)
    order[[30, 100]] = order[[100, 30]]
    save_documents(earlytok.folder / f"c{ending}", order, losses * 0.9)
    a, b, c = (f"{name}{ending}{keys},zeros=padding" for name in "abc")
    assert numbers(earlytok.json("compare", a, c)) == approx(
        numbers(earlytok.json("compare", a, b)), abs=1e-9
    )
    assert how_it_is_read(earlytok, a, b) == ([True, True], False, False)
    assert how_it_is_read(earlytok, c) == ([True], False, False)
    assert how_it_is_read(earlytok, a, c) == ([True, False], True, False)
    counts = [
        [earlytok.json("check", a, dump)["runs"][1][key] for key in ("scored", "masked")] for dump in (b, c)
    ]
    assert counts[0] == counts[1]


def test_check_says_when_a_pair_needs_a_temporary_file(earlytok):
    losses = np.random.default_rng(0).exponential(2, (500, 20)) + 0.1
    save_documents(earlytok.folder / "a.csv", np.arange(500), losses)
    save_documents(earlytok.folder / "b.csv", np.arange(500)[::-1], losses)
    assert how_it_is_read(earlytok, "a.csv", "b.csv") == ([True, False], False, True)


def test_no_room_to_spill_is_an_error_that_leaves_nothing_behind(earlytok):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    save_csv(earlytok.folder / "a.csv", {"pos": np.arange(999, 0, -1), "nll": np.full(999, 2.0)})
    scratch = earlytok.folder / "scratch"
    env = os.environ | {"TMPDIR": str(scratch)}
    assert f"in place of {scratch}" in earlytok.refusal("ppl", "a.csv", env=env)
    scratch.mkdir()
    message = earlytok.refusal("ppl", "a.csv", env=env, preexec_fn=limit_files)
    assert "a.csv: cannot sort" in message and "set TMPDIR" in message
    assert earlytok.json("ppl", "a.csv", env=env)["runs"][0]["nll"] == 2
    assert not list(scratch.iterdir())


measures_memory = pytest.mark.skipif(
    "EARLYTOK_SANITIZED" in os.environ, reason="sanitisers use memory of their own"
)


def peak_megabytes(earlytok, *arguments, threads=2):
    """From a small parent, since a child's peak starts at its parent's."""
    script = (
        "import resource, subprocess, sys;"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024));"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", script, earlytok.binary, *arguments, "--threads", str(threads)]
    return int(subprocess.check_output(command, cwd=earlytok.folder)) / 1024


@measures_memory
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


def many_losses(rows, width):
    block = np.random.default_rng(0).exponential(2, width).astype("f2") + np.float16(0.5)
    return np.broadcast_to(block, (rows, width))


@measures_memory
def test_documents_in_another_order_stay_within_the_bound(earlytok):
    """Sorted in memory, 20 million scores would take 400 MB."""
    losses = many_losses(20_000, 1000)
    save_documents(earlytok.folder / "a.h5", np.arange(len(losses)), losses)
    save_documents(earlytok.folder / "b.h5", np.arange(len(losses))[::-1], losses)
    assert peak_megabytes(earlytok, "compare", "a.h5", "b.h5", threads=16) < 256


@measures_memory
def test_deep_overlap_stays_within_the_bound(earlytok):
    """The 48 million scores that overlap would take 384 MB."""
    np.save(earlytok.folder / "a.npy", many_losses(48, 1 << 20))
    assert peak_megabytes(earlytok, "curve", "a.npy,nll,stride=16384", threads=16) < 256


@measures_memory
@pytest.mark.parametrize(
    ("pattern", "documents", "window"),
    [("{}.h5", 100, 2048), ("{}.gzip.h5", 100, 2048), ("{}.h5", 1100, 512)],
    ids=["checkpoints", "rivals", "in every group"],
)
def test_250_compressed_dumps_are_read_together_within_the_bound(earlytok, pattern, documents, window):
    losses = many_losses(documents, window).astype("f4")
    save_documents(earlytok.folder / "gzip.h5", np.arange(documents), losses)
    names = [pattern.format(number) for number in range(250)]
    for name in names:
        os.link(earlytok.folder / "gzip.h5", earlytok.folder / name)
    assert peak_megabytes(earlytok, "check", *names, threads=16) < 256
    assert peak_megabytes(earlytok, "report", "--format=json", *names, threads=16) < 256

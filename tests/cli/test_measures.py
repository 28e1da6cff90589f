"""curve --measure: its figures against numpy, every way of storing a measure, and what stops it."""

import json

import h5py
import numpy as np
import pytest
import twins
from array_dumps import save_hdf5, save_safetensors
from pytest import approx
from scipy import stats
from simulation import Text, save_csv, save_shards

WINDOW = 128
TEXT = Text(np.arange(20) * 17 + 200)
CONTEXT = TEXT.contexts(WINDOW)
RANDOM = np.random.default_rng(5)
MEASURES = {
    "kl": RANDOM.lognormal(-8, 2, len(CONTEXT)) * CONTEXT,
    "agree": RANDOM.random(len(CONTEXT)) < 0.9,
    "entropy": RANDOM.exponential(2, len(CONTEXT)),
    "correct": RANDOM.random(len(CONTEXT)) < 0.4,
    "margin": RANDOM.normal(-3e5, 1e5, len(CONTEXT)),
}
PLACES = {"doc": TEXT.doc, "pos": TEXT.pos, "context": CONTEXT}
COLUMNS = PLACES | {"nll": TEXT.difficulty} | MEASURES


def run_of(earlytok, dump, measure, *options):
    return earlytok.json("curve", dump, "--measure", measure, *options)["runs"][0]


def write(earlytok, **changes):
    columns = {name: column for name, column in (COLUMNS | changes).items() if column is not None}
    np.savez(earlytok.folder / "a.npz", **columns)


def percentile(values):
    return approx(np.quantile(values, 0.99, method="inverted_cdf"), rel=1 / 32)


@pytest.mark.parametrize("bins", ["log2", "10,100"])
@pytest.mark.parametrize("name", MEASURES)
def test_every_figure_matches_numpy(earlytok, name, bins):
    write(earlytok)
    run, values = run_of(earlytok, "a.npz", name, "--bins", bins), MEASURES[name].astype(float)
    is_share = MEASURES[name].dtype == bool
    for row in [*run["bins"], run]:
        inside = (row.get("from", 1) <= CONTEXT) & (row.get("to", WINDOW) >= CONTEXT)
        interval = twins.measure_interval(name, values[inside], TEXT.doc[inside])
        assert [row["mean"], row["low"], row["high"]] == approx(interval, rel=1e-7, abs=1e-12)
        assert row["tokens"] == inside.sum()
        assert row["p99"] == (None if is_share else percentile(values[inside]))
    bin_of = np.searchsorted([row["to"] for row in run["bins"]], CONTEXT)
    within = twins.within({"doc": TEXT.doc, "nll": values}, bin_of)
    assert [row["within"] for row in run["bins"]] == approx(within, rel=1e-6)


@pytest.mark.parametrize(("scale", "expected"), [(1e-7, 1e-7), (1e9, 1e9), (1e-11, 0), (1e12, None)])
def test_a_percentile_is_right_within_its_range_and_null_above(earlytok, scale, expected):
    write(earlytok, margin=np.full(len(CONTEXT), scale))
    assert run_of(earlytok, "a.npz", "margin")["p99"] == (expected and approx(expected, rel=1 / 32))


def test_tokens_that_all_agree_get_wilsons_interval(earlytok):
    write(earlytok, agree=np.ones(len(CONTEXT), bool))
    first = run_of(earlytok, "a.npz", "agree")["bins"][0]
    assert (first["low"], first["high"]) == approx(
        stats.binomtest(first["tokens"], first["tokens"]).proportion_ci(method="wilson")
    )


def test_threads_change_no_bit(earlytok):
    shape = 300, 1024
    np.savez(earlytok.folder / "a.npz", nll=1 + RANDOM.random(shape), kl=RANDOM.exponential(0.01, shape))
    assert run_of(earlytok, "a.npz", "kl", "--threads=1") == run_of(earlytok, "a.npz", "kl", "--threads=3")


def save_records(path, columns):
    lists = {name: column for name, column in columns.items() if name != "doc"}
    records = (
        {"doc": int(doc)} | {name: column[TEXT.doc == doc].tolist() for name, column in lists.items()}
        for doc in np.unique(TEXT.doc)
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def save_rows(path, columns):
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    path.write_text("".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows))


SAVERS = {
    "a.csv": save_csv,
    "lists.jsonl": save_records,
    "rows.jsonl": save_rows,
    "a.h5": save_hdf5,
    "a.npz": lambda path, columns: np.savez(path, **columns),
    "a.safetensors": save_safetensors,
}


@pytest.mark.parametrize("has_losses", [True, False])
@pytest.mark.parametrize("file", SAVERS)
def test_every_format_gives_every_measure_with_or_without_losses(earlytok, file, has_losses):
    SAVERS[file](earlytok.folder / file, COLUMNS if has_losses else PLACES | MEASURES)
    for name, values in MEASURES.items():
        result = earlytok.json("curve", file, "--measure", name)
        assert (result["measure"], result["runs"][0]["tokens"]) == (name, len(values))
        assert result["runs"][0]["mean"] == approx(values.mean())
        assert ("without losses" in str(result["findings"])) != has_losses


@pytest.mark.parametrize("file", SAVERS)
def test_a_column_keeps_what_else_it_means(earlytok, file):
    SAVERS[file](earlytok.folder / file, COLUMNS)
    losses = earlytok.json("curve", file)["runs"][0]["bins"]
    for name in ("nll", "context", "pos"):
        run = run_of(earlytok, file, name)
        assert run["mean"] == approx(COLUMNS[name].mean())
        assert [row["tokens"] for row in run["bins"]] == [row["tokens"] for row in losses]


@pytest.mark.parametrize("losses", [{"nll": [2, 3]}, {}])
def test_a_measure_may_be_a_path(earlytok, losses):
    record = losses | {"stats": [{"gap": 1.5}, {"gap": -0.5}]}
    (earlytok.folder / "a.jsonl").write_text(2 * (json.dumps(record) + "\n"))
    save_hdf5(earlytok.folder / "a.h5", {name: np.array(each, float) for name, each in losses.items()})
    with h5py.File(earlytok.folder / "a.h5", "a") as file:
        file["stats/gap"] = [1.5, -0.5]
    assert run_of(earlytok, "a.jsonl,window=4", "stats[].gap")["mean"] == 0.5
    assert run_of(earlytok, "a.h5,window=4", "stats/gap")["mean"] == 0.5


@pytest.mark.parametrize("target", ["b.csv", "b.h5"])
def test_check_lists_the_named_measures_and_convert_keeps_them(earlytok, target):
    write(earlytok)
    earlytok.run("convert", "a.npz,reference=big", "-o", target)
    listed = earlytok.run("check", target, "--table", "fields", "--format", "csv").stdout
    for name in ("kl", "agree", "entropy", "correct"):
        assert f",{name}," in listed
        assert run_of(earlytok, target, name)["mean"] == approx(MEASURES[name].mean())
    assert run_of(earlytok, target, "kl")["reference"] == "big"


def test_a_list_that_only_has_a_measures_name_is_passed_over(earlytok):
    (earlytok.folder / "a.jsonl").write_text('{"nll": [1, 2, 3, 6], "correct": [true, false]}\n')
    assert earlytok.json("ppl", "a.jsonl")["runs"][0]["nll"] == 3
    assert "no correct with a number for each" in earlytok.refusal(
        "curve", "a.jsonl,window=4", "--measure=correct"
    )


def test_other_names_and_keys_find_a_measure(earlytok):
    write(earlytok, kl=None, kld=MEASURES["kl"], drift=2 * MEASURES["kl"])
    for dump, name, factor in [("a.npz", "KL", 1), ("a.npz", "kld", 1), ("a.npz,kl=drift", "kl", 2)]:
        result = earlytok.json("curve", dump, "--measure", name)
        assert (result["measure"], result["runs"][0]["mean"]) == (
            "kl",
            approx(factor * MEASURES["kl"].mean()),
        )
    assert earlytok.json("curve", "a.npz", "--measure", "none") == earlytok.json("curve", "a.npz")


@pytest.mark.parametrize("losses", [{"logprob": -TEXT.difficulty}, {}])
def test_no_rule_for_losses_touches_a_measure(earlytok, losses):
    kl = np.where(CONTEXT > 64, 0, 0.5)
    kl[[5, 300]] = 9999, -1e-3
    write(earlytok, nll=None, kl=kl, **losses)
    assert run_of(earlytok, "a.npz,unit=bits", "kl")["mean"] == approx(kl.mean())


def test_masks_and_padding_hide_a_measure_with_its_loss(earlytok):
    nll, kl = 1 + RANDOM.random((4, 16)), RANDOM.random((4, 16))
    is_real = np.arange(16) < np.array([16, 9, 12, 3])[:, None]
    hidden = np.where(is_real, kl, -5)
    dumps = {
        "mask.npz": {"nll": nll, "kl": hidden, "loss_mask": is_real},
        "alone.npz": {"kl": hidden, "loss_mask": is_real},
        "nan.npz": {"nll": np.where(is_real, nll, np.nan), "kl": hidden},
        "nan_alone.npz": {"kl": np.where(is_real, kl, np.nan)},
        "zeros.npz,zeros=padding": {"nll": nll * is_real, "kl": hidden},
    }
    for dump, arrays in dumps.items():
        np.savez(earlytok.folder / dump.split(",")[0], **arrays)
        assert run_of(earlytok, dump, "kl")["mean"] == approx(kl[is_real].mean())


def test_a_measure_follows_the_selection_of_contexts(earlytok):
    starts, context = np.arange(0, 64, 4), np.tile(np.arange(1.0, 17), (16, 1))
    nll = np.where(starts[:, None] + context <= 64, 2, np.nan)
    np.savez(earlytok.folder / "a.npz", nll=nll, kl=context, start=starts, doc=np.zeros(16, int))
    assert run_of(earlytok, "a.npz,at=8", "kl")["mean"] == 4.5
    assert run_of(earlytok, "a.npz", "kl")["mean"] == (16 * 8.5 + 48 * 14.5) / 64


def test_shuffled_rows_keep_their_measure(earlytok):
    write(earlytok)
    order = RANDOM.permutation(len(CONTEXT))
    save_csv(earlytok.folder / "b.csv", {name: column[order] for name, column in COLUMNS.items()})
    shuffled, ordered = (run_of(earlytok, dump, "margin")["bins"] for dump in ("b.csv", "a.npz"))
    assert [(row["mean"], row["p99"]) for row in shuffled] == [
        approx((row["mean"], row["p99"])) for row in ordered
    ]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("kl", np.nan, "kl is NaN or missing"),
        ("kl", -0.2, "kl is -0.2, and cannot be negative"),
        ("entropy", np.inf, "not finite"),
        ("agree", 2, "agree is 2, and must be 0 or 1"),
        ("correct", 0.5, "must be 0 or 1"),
        ("margin", np.nan, "margin is NaN or missing"),
    ],
)
def test_an_impossible_value_stops_the_run_at_its_place(earlytok, name, value, cause):
    values = MEASURES[name].astype(float)
    values[(TEXT.doc == 3) & (TEXT.pos == 77)] = value
    write(earlytok, **{name: values})
    message = earlytok.refusal("curve", "a.npz", "--measure", name)
    assert cause in message
    assert "document 3, position 77" in message
    earlytok.run("curve", "a.npz")


def test_a_small_divergence_of_the_wrong_sign_is_refused_until_it_is_called_something_else(earlytok):
    write(earlytok, kl=np.full(len(CONTEXT), -0.01))
    assert "add kl=none" in earlytok.refusal("curve", "a.npz", "--measure", "kl")
    assert run_of(earlytok, "a.npz,kl=none", "kl")["mean"] == approx(-0.01)


def test_a_shard_that_lacks_the_measure_stops_the_run(earlytok):
    save_shards(earlytok.folder / "run", COLUMNS, TEXT.doc // 10)
    with h5py.File(earlytok.folder / "run" / "rank1.h5", "a") as file:
        del file["kl"]
    assert "document 10, position 1" in earlytok.refusal("curve", "run", "--measure", "kl")


def test_what_cannot_be_shown_is_refused(earlytok):
    write(earlytok, kl=None)
    np.savez(earlytok.folder / "alone.npz", **PLACES, kl=MEASURES["kl"])
    save_csv(
        earlytok.folder / "twice.csv", {"doc": [1, 1], "pos": [1, 1], "context": [1, 1], "kl": [0.1, 0.2]}
    )
    for line, cause in {
        "a.npz --measure kl": "earlytok score --reference MODEL",
        "a.npz --measure drift": "names nothing among",
        "a.npz --measure=": "cannot be ''",
        "a.npz --measure agree --per byte": "--per byte does not apply",
        "alone.npz,tokenizer=x alone.npz,tokenizer=y --measure kl": "another tokenizer",
        "alone.npz": "found no per-token scores",
        "alone.npz --measure entropy": "found no per-token scores",
        "alone.npz,zeros=padding --measure kl": "has no losses",
        "twice.csv --measure kl": "repeat the token and context",
    }.items():
        assert cause in earlytok.refusal("curve", *line.split())


def test_the_figures_name_the_measure(earlytok):
    write(earlytok)

    def figure(*options):
        return earlytok.run("curve", "a.npz", "--format=svg", "--measure", *options).stdout

    assert "KL divergence (nats)" in figure("kl")
    assert "99th percentile of KL divergence" in figure("kl", "--table=p99")
    assert "Top-token agreement (%)" in figure("agree")
    assert "margin by context" in figure("margin")

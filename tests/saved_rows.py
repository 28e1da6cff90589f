"""Saves the same rows of scores in each format, layout and order."""

import json

import h5py
import numpy as np
from pytest import approx

FORMS = ["rows.npz", "rows.h5", "lists.jsonl", "table.csv", "table.npz", "shards"]
ANY_ORDER = [*FORMS, "shuffled.csv"]


def save(earlytok, form, **rows):
    """Saves matrices that have a row for each document, and returns the dump's name."""
    path = earlytok.folder / form
    docs, cells = np.indices(rows["nll"].shape)
    table = {"doc": docs.ravel()} | {name: values.ravel() for name, values in rows.items()}
    if form == "shuffled.csv":
        order = np.random.default_rng(0).permutation(docs.size)
        table = {name: column[order] for name, column in (table | {"pos": cells.ravel() + 1}).items()}
    if form.endswith(".csv"):
        lines = zip(*(column.tolist() for column in table.values()), strict=True)
        path.write_text("".join(",".join(map(str, line)) + "\n" for line in [table, *lines]))
    elif form == "lists.jsonl":
        records = ({name: values[doc].tolist() for name, values in rows.items()} for doc in docs[:, 0])
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    elif form == "rows.h5":
        with h5py.File(path, "w") as file:
            file.update(rows | {"doc": docs[:, 0]})
    elif form == "shards":
        path.mkdir()
        for doc in docs[:, 0]:
            np.savez(
                path / f"part{doc}.npz",
                **{name: column[table["doc"] == doc] for name, column in table.items()},
            )
    else:
        np.savez(path, **(table if form == "table.npz" else rows | {"doc": docs[:, 0]}))
    return form


def ppl(earlytok, dump):
    run = earlytok.json("ppl", dump)["runs"][0]
    return run["tokens"], run["nll"]


def mean_of(losses):
    return losses.size, approx(losses.mean(dtype=float), abs=1e-6)


def ordinary(rows=12, width=64):
    return np.random.default_rng(1).exponential(2.5, (rows, width))

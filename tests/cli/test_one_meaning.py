"""One random table, in every format, layout and order of records, gives the answer that numpy gives."""

import csv
import gzip
import json
from dataclasses import dataclass

import h5py
import numpy as np
import pyarrow as pa
import pytest
from array_dumps import losses, save_hdf5, save_safetensors, scores
from arrow_dumps import save_arrow_stream, save_parquet

SPELLINGS = {
    "nll": ["nll", "token_loss"],
    "logprob": ["logprob", "token_log_probs"],
    "doc": ["doc", "doc_id", "sequence_id"],
    "pos": ["pos", "position"],
    "loss_mask": ["loss_mask", "label_mask"],
    "attention_mask": ["attention_mask", "attn_mask"],
    "labels": ["labels"],
    "length": ["length", "seq_lens"],
}
# What a cell that is not scored may hold.
JUNK = [0, 9999, -7, np.inf, 2.5]
PADDING = {"nll": 0, "attention_mask": 0, "loss_mask": 1, "labels": 3}


@dataclass
class Run:
    """For each document's id, a dictionary of equally long columns."""

    documents: dict
    random: np.random.Generator

    def answer(self):
        found = []
        for doc, columns in self.documents.items():
            pos = np.arange(1, len(columns["nll"]) + 1)
            is_scored = (columns.get("loss_mask", 1) == 1) & (columns.get("labels", 1) != -100) & (pos > 0)
            found += [
                (str(doc), p, p, loss)
                for p, loss in zip(pos[is_scored], columns["nll"][is_scored], strict=True)
            ]
        return sorted(found)

    def shuffled(self):
        ids = list(self.documents)
        return [(ids[i], self.documents[ids[i]]) for i in self.random.permutation(len(ids))]

    def padded(self, width=None):
        """The documents in a random order, each with padding on either side."""
        for doc, columns in self.shuffled():
            count = len(columns["nll"])
            spare = self.random.integers(4) if width is None else width - count
            left = self.random.integers(spare + 1)
            columns = columns | {"attention_mask": np.ones(count, int)}
            yield (
                doc,
                {
                    name: np.pad(x, (left, spare - left), constant_values=PADDING[name])
                    for name, x in columns.items()
                },
            )

    def spelled(self, columns):
        """The columns in a random order, under random names in random letter case, and with either sign."""
        if self.random.random() < 0.5:
            columns = {
                "logprob" if name == "nll" else name: -x if name == "nll" else x
                for name, x in columns.items()
            }
        names = self.random.permutation(list(columns))
        return {self.spelling(name): columns[name] for name in names}

    def spelling(self, field):
        name = self.random.choice(SPELLINGS[field])
        return "".join(letter.upper() if self.random.random() < 0.5 else letter for letter in name)


def random_run(seed):
    random = np.random.default_rng(seed)
    masks = [[], ["loss_mask"], ["labels"], ["loss_mask", "labels"]][seed % 4]
    documents = {}
    for doc in random.permutation(1000)[: random.integers(3, 9)].tolist():
        count = random.integers(2, 40)
        columns = {"nll": losses(count, seed=random)}
        for name in masks:
            is_hidden = random.random(count) < random.choice([0, 0.3])
            is_hidden[: random.choice([0, count // 2])] = True
            is_hidden[count // 2] = False
            columns[name] = np.where(
                is_hidden, *((0, 1) if name == "loss_mask" else (-100, random.integers(0, 50_000, count)))
            )
            columns["nll"][is_hidden] = random.choice(JUNK, is_hidden.sum())
        documents[doc] = columns
    return Run(documents, random)


# Each layout gives columns by their fields' names.


def joined(documents, join=np.concatenate):
    return {name: join([columns[name] for _, columns in documents]) for name in documents[0][1]}


def as_table(documents):
    return joined([(doc, columns | {"doc": np.full(len(columns["nll"]), doc)}) for doc, columns in documents])


def table(run):
    return as_table(run.shuffled())


def padded_table(run):
    return as_table(list(run.padded()))


def interleaved_table(run):
    columns = table(run)
    turns = run.random.permutation(columns["doc"])
    order = np.empty(len(turns), int)
    order[np.argsort(turns, kind="stable")] = np.argsort(columns["doc"], kind="stable")
    return {name: x[order] for name, x in columns.items()}


def shuffled_table(run):
    columns = as_table([(doc, x | {"pos": np.arange(1, len(x["nll"]) + 1)}) for doc, x in run.shuffled()])
    order = run.random.permutation(len(columns["nll"]))
    return {name: x[order] for name, x in columns.items()}


def lists(run):
    documents = list(run.padded())
    lengths = [len(columns["nll"]) for _, columns in documents]
    return joined(documents) | {"doc": np.array([doc for doc, _ in documents]), "length": np.array(lengths)}


def windows(run):
    documents = list(run.padded(width=44))
    return joined(documents, np.stack) | {"doc": np.array([doc for doc, _ in documents])}


def windows_with_inputs(run):
    """As transformers has them: every column but the scores starts with the first input's item."""
    columns = windows(run)
    first_input = columns["attention_mask"].argmax(axis=1)
    for name in set(columns) - {"nll", "doc"}:
        columns[name] = np.pad(columns[name], ((0, 0), (1, 0)))
    columns["attention_mask"][np.arange(len(first_input)), first_input] = 1
    return columns


def packed_row(run):
    return {name: x[None] for name, x in table(run).items()}


# Each format writes spelled columns.


def write_csv(path, columns, opener=open, **options):
    with opener(path, "wt", newline="") as file:
        writer = csv.writer(file, **options)
        writer.writerow(columns)
        writer.writerows(zip(*(x.tolist() for x in columns.values()), strict=True))


def write_npz(path, columns, save=np.savez):
    with open(path, "wb") as file:
        save(file, **columns)


def as_records(columns):
    count = len(next(iter(columns.values())))
    records = np.empty(count, [(name, x.dtype, x.shape[1:]) for name, x in columns.items()])
    for name, x in columns.items():
        records[name] = x
    return records


def write_npy(path, columns):
    with open(path, "wb") as file:
        np.save(file, as_records(columns))


def rows_of(columns, is_list):
    """A dictionary for each row, without any mask or labels that hide nothing."""
    for row in zip(*columns.values(), strict=True):
        record = {name: x.tolist() for name, x in zip(columns, row, strict=True)}
        yield {
            name: x for name, x in record.items() if not hides_nothing(name.lower(), x if is_list else [x])
        }


def hides_nothing(name, items):
    return (name.endswith("mask") and 0 not in items) or (name == "labels" and -100 not in items)


def records_of(columns):
    return list(rows_of(columns, is_list=any(x.ndim > 1 for x in columns.values())))


def write_jsonl(path, columns):
    path.write_text("".join(json.dumps(record) + "\n" for record in records_of(columns)))


def write_json_records(path, columns):
    path.write_text(json.dumps({"model": "m", "results": records_of(columns)}, indent=1))


def write_json_columns(path, columns, form=list):
    path.write_text(json.dumps({name: form(x.tolist()) for name, x in columns.items()}))


def write_json_indexed(path, columns):
    write_json_columns(path, columns, lambda items: dict(enumerate(items)))


def write_json_split(path, columns):
    rows = zip(*(x.tolist() for x in columns.values()), strict=True)
    path.write_text(json.dumps({"columns": list(columns), "data": list(rows)}))


def write_parquet(path, columns):
    save_parquet(path, {name: x.tolist() for name, x in columns.items()}, row_group_size=7)


def write_arrow_fixed_lists(path, columns):
    arrays = {
        name: pa.FixedSizeListArray.from_arrays(x.ravel(), x.shape[1]) if x.ndim > 1 else x
        for name, x in columns.items()
    }
    save_arrow_stream(path, arrays, rows=2)


TABLES = [table, padded_table, interleaved_table, shuffled_table]
ROWS = [*TABLES, windows, windows_with_inputs, packed_row]
ARRAYS = [*ROWS, lists]
FORMATS = {
    "csv": (write_csv, TABLES),
    "tsv.gz": (lambda path, columns: write_csv(path, columns, gzip.open, delimiter="\t"), TABLES),
    "quoted csv": (lambda path, columns: write_csv(path, columns, quoting=csv.QUOTE_ALL), TABLES),
    "aligned text": (lambda path, columns: write_csv(path, columns, delimiter=" "), TABLES),
    "hdf5": (save_hdf5, ARRAYS),
    "gzip hdf5": (lambda path, columns: save_hdf5(path, columns, compression="gzip"), ARRAYS),
    "hdf5 records": (lambda path, columns: save_hdf5(path, {"run": as_records(columns)}), TABLES),
    "npz": (write_npz, ARRAYS),
    "npz records": (
        lambda path, columns: write_npz(path, {"run": as_records(columns)}, np.savez_compressed),
        ROWS,
    ),
    "npy records": (write_npy, ROWS),
    "safetensors": (save_safetensors, ARRAYS),
    "jsonl": (write_jsonl, ROWS),
    "json records": (write_json_records, ROWS),
    "json columns": (write_json_columns, ROWS),
    "json indexed columns": (write_json_indexed, ROWS),
    "json split": (write_json_split, ROWS),
    "parquet": (write_parquet, ROWS),
    "arrow": (write_arrow_fixed_lists, ROWS),
}
ARROW_FORMATS = ("parquet", "arrow")
SEEDS = range(4)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_format_and_layout(earlytok, request, name, seed):
    if name in ARROW_FORMATS:
        request.getfixturevalue("arrow_program")
    has_matrices = "json" not in name and name not in ARROW_FORMATS
    run = random_run(seed)
    write, layouts = FORMATS[name]
    for layout in layouts:
        write(earlytok.folder / "run", run.spelled(layout(run)))
        implies_context = layout in (windows, windows_with_inputs, packed_row) and has_matrices
        keys = "" if implies_context else ",window=full"
        keys += ",ids=continue" if layout is interleaved_table else ""
        assert scores(earlytok, f"run{keys}") == run.answer(), layout.__name__


@pytest.mark.parametrize("seed", SEEDS)
def test_arrays_of_its_own_for_each_document(earlytok, seed):
    run = random_run(seed)
    documents = list(run.padded())
    names = {field: run.spelling(field) for field in documents[0][1]}
    for form in ("{doc}/{name}", "{name}/{doc}"):
        arrays = {
            form.format(doc=doc, name=names[field]): x
            for doc, columns in documents
            for field, x in columns.items()
        }
        save_hdf5(earlytok.folder / "run", arrays)
        assert scores(earlytok, "run,window=full") == run.answer(), form

    with h5py.File(earlytok.folder / "run", "w") as file:
        file["doc"] = [doc for doc, _ in documents]
        for field, rows in joined(documents, list).items():
            ragged = file.create_dataset(names[field], len(rows), h5py.vlen_dtype(rows[0].dtype))
            for i, row in enumerate(rows):
                ragged[i] = row
    assert scores(earlytok, "run,window=full") == run.answer()

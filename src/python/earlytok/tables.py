"""Turns DataFrames, lists of documents and .pt files into named arrays."""

import os
import pickle
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import as_numpy, is_float, is_missing
from .errors import FileError, refusal

Arrays = dict[str, NDArray[Any]]


def load_torch(path: str) -> Any:
    """The contents of a .pt file."""
    try:
        os.stat(path)
    except OSError as error:
        raise FileError(f"{path}: cannot open: {error.strerror}", path) from None
    try:
        import torch
    except ImportError:
        raise refusal("reading this file needs torch", "pip install torch", file=path) from None
    # Plain numpy arrays are data too. Files from numpy 1 name the function by its old module.
    rebuild = np.empty(0).__reduce__()[0]
    numpy_parts = [np.ndarray, np.dtype, rebuild, (rebuild, "numpy.core.multiarray._reconstruct")]
    numpy_parts += [type(np.dtype(code)) for code in "?bBhHiIlLefd"]
    try:
        with torch.serialization.safe_globals(numpy_parts):
            return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError) as error:
        cause = "the file is damaged, or holds objects that could run code when loaded"
        raise refusal(cause, "save only tensors, numbers, text, lists and dicts", file=path) from error


def columns_of(source: Any) -> dict[str, Any]:
    """The named parts of a mapping, a table or a list of records. Anything else is a single part."""
    if isinstance(source, Mapping):
        return {str(name): values for name, values in source.items()}
    if isinstance(source, Sequence) and source and isinstance(source[0], Mapping):
        return {str(name): [record.get(name) for record in source] for name in source[0]}
    if getattr(getattr(source, "dtype", None), "names", None):
        return {name: source[name] for name in source.dtype.names}
    if not hasattr(source, "columns"):
        return {"array": source}
    if hasattr(source, "reset_index"):
        source = source.reset_index([name for name in source.index.names if name not in (None, *source)])
    names = list(source.column_names if hasattr(source, "column_names") else source.columns)
    if len(set(names)) < len(names):
        raise refusal("two columns have the same name", "rename or drop one")
    return {str(name): source[name] for name in names}


def is_sequence(value: object) -> bool:
    if isinstance(value, str | bytes | Mapping):
        return False
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def _as_column(name: str, values: Any) -> NDArray[Any] | list[NDArray[Any]]:
    """An array or, for a column that holds a list in each row, those rows."""
    if not isinstance(values, list | tuple):
        values = as_numpy(values)
    is_plain = isinstance(values, np.ndarray) and (values.dtype != object or values.ndim != 1)
    if is_plain or not is_sequence(next((row for row in values if not is_missing(row)), None)):
        return as_numpy(values)
    if not all(is_sequence(row) or is_missing(row) for row in values):
        raise refusal(f"'{name}' holds both lists and single values", "give a list for every document")
    rows = [as_numpy([] if is_missing(row) else row) for row in values]
    # An empty list has no type of its own.
    kind = next((row.dtype for row in rows if row.size), float)
    return [row if row.size else np.empty(0, kind) for row in rows]


def to_arrays(columns: Mapping[str, Any], value_name: object) -> Arrays:
    """Columns that hold a list in each row become flat arrays, which the readers part by `length`."""
    parts = {name: _as_column(name, values) for name, values in columns.items()}
    lists = {name: rows for name, rows in parts.items() if isinstance(rows, list)}
    arrays = {name: array for name, array in parts.items() if not isinstance(array, list)}
    scores = _score_lists(lists, arrays, value_name)
    if any(row.ndim != 1 for row in scores):
        remedy = "join batches into one array, or give a flat list for each document"
        raise refusal("a list holds arrays of more than one dimension", remedy)
    lengths = [len(row) for row in scores]
    # Lists of one size beside a length are padded rows. So are lists beside scores that are an array.
    is_padded = not scores or (len(set(lengths)) == 1 and not {"length", "lengths"}.isdisjoint(columns))
    for name, rows in lists.items():
        is_even = len({row.shape for row in rows}) == 1
        arrays[name] = np.stack(rows) if is_padded and is_even else np.concatenate(rows, axis=None)
    return arrays if is_padded else arrays | {"length": np.array(lengths)}


def _score_lists(lists: Mapping[str, list[NDArray[Any]]], arrays: Arrays, name: object) -> list[NDArray[Any]]:
    """The lists that have the shape of the scores: those of the named column, else the first of floats."""
    if isinstance(name, str) and (name in lists or name in arrays):
        return lists.get(name, [])
    whole_numbers = [] if any(map(is_float, arrays.values())) else next(iter(lists.values()), [])
    return next((rows for rows in lists.values() if any(map(is_float, rows))), whole_numbers)

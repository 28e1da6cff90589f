"""Turns DataFrames, lists of documents, Parquet and .pt files into named arrays."""

import importlib
import os
import pickle
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import as_numpy, is_float
from .errors import FileError, refusal

Arrays = dict[str, NDArray[Any]]


def _optional(module: str, path: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise refusal(f"reading this file needs {package}", f"pip install {package}", file=path) from None


def load(path: str) -> Any:
    """The contents of a Parquet or torch file."""
    try:
        os.stat(path)
    except OSError as error:
        raise FileError(f"{path}: cannot open: {error.strerror}", path) from None
    return _load_torch(path) if path.lower().endswith((".pt", ".pth")) else _load_parquet(path)


def _load_parquet(path: str) -> Any:
    parquet = _optional("pyarrow.parquet", path)
    try:
        return parquet.read_table(os.path.abspath(path))
    except (ValueError, OSError) as error:
        raise refusal("this is not a whole Parquet file", "write it again", file=path) from error


def _load_torch(path: str) -> Any:
    torch = _optional("torch", path)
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


def _as_lists(values: Any) -> list[NDArray[Any]] | None:
    """The rows of a column that holds a list in each row, or None for any other column."""
    if not isinstance(values, list | tuple):
        values = as_numpy(values)
        if values.dtype != object or values.ndim != 1:
            return None
    if not is_sequence(next((row for row in values if row is not None), None)):
        return None
    rows = [as_numpy(row if is_sequence(row) else []) for row in values]
    # An empty list has no type of its own.
    kind = next((row.dtype for row in rows if row.size), float)
    return [row if row.size else np.empty(0, kind) for row in rows]


def to_arrays(columns: Mapping[str, Any], value_name: object) -> Arrays:
    """Columns that hold a list in each row become flat arrays, which the readers part by `length`."""
    lists = {name: rows for name, values in columns.items() if (rows := _as_lists(values)) is not None}
    arrays = {name: as_numpy(values) for name, values in columns.items() if name not in lists}
    candidates = [name for name in lists if name == value_name or value_name not in columns]
    floats = [name for name in candidates if is_float(lists[name][0])]
    if any(row.ndim != 1 for name in floats for row in lists[name]):
        remedy = "join batches into one array, or give a flat list for each document"
        raise refusal("a list holds arrays of more than one dimension", remedy)
    lengths = [len(row) for row in lists[floats[0]]] if floats else []
    # Lists of one size beside a length are padded rows. So are lists beside scores that are an array.
    is_padded = not floats or (len(set(lengths)) == 1 and not {"length", "lengths"}.isdisjoint(columns))
    for name, rows in lists.items():
        is_even = len({row.shape for row in rows}) == 1
        arrays[name] = np.stack(rows) if is_padded and is_even else np.concatenate(rows, axis=None)
    return arrays if is_padded else arrays | {"length": np.array(lengths)}

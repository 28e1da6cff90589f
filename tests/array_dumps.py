"""Writing arrays in each binary format, and seeing every score that earlytok found in a dump."""

import csv
import json
import struct

import h5py
import numpy as np

NAN = np.nan
SAFETENSORS_TYPES = {"f": "F", "i": "I", "u": "U"}


def save_hdf5(path, arrays, **options):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            array = np.asarray(array)
            text = array.dtype.kind == "U"
            data = array.astype(h5py.string_dtype()) if text else array
            file.create_dataset(name, data=data, **(options if array.ndim else {}))


def save_safetensors(path, arrays, metadata=None, types=None):
    header, data = {"__metadata__": metadata} if metadata else {}, b""
    for name, array in arrays.items():
        array = np.asarray(array)
        kind = "BOOL" if array.dtype == bool else f"{SAFETENSORS_TYPES[array.dtype.kind]}{8 * array.itemsize}"
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": (types or {}).get(name, kind), "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def save_llama_cpp(path, tokens, logprobs):
    """tokens is [chunks, window]; logprobs is [chunks, rows of the second half, vocabulary]."""
    chunks, window = tokens.shape
    vocabulary = logprobs.shape[-1]
    parts = [b"_logits_", struct.pack("=3i", window, vocabulary, chunks), tokens.astype(np.int32).tobytes()]
    for row in logprobs.reshape(-1, vocabulary):
        least = max(row.min(), row.max() - 16)
        scale = (row.max() - least) / 65535
        levels = np.round(np.maximum(row - least, 0) / scale).astype(np.uint16)
        parts += [struct.pack("=2f", scale, least), levels.tobytes(), b"\0\0" * (vocabulary % 2)]
    path.write_bytes(b"".join(parts))


def losses(*shape, seed=0):
    """Exact in every float type."""
    return np.random.default_rng(seed).integers(1, 128, shape).astype(np.float32) / 16


def table(earlytok, dump, *options, **run_options):
    """The dump's scores as the rows of a CSV file."""
    earlytok.run("convert", dump, "-o", "scores.csv", *options, **run_options)
    with open(earlytok.folder / "scores.csv", newline="", encoding="utf-8") as file:
        return [{k: v for k, v in row.items() if k != "earlytok_metadata"} for row in csv.DictReader(file)]


def scores(earlytok, dump, **run_options):
    """Sorted (doc, pos, context, loss), with None for no context."""
    return sorted(
        (row["doc"], int(row["pos"]), int(row["context"]) if "context" in row else None, float(row["nll"]))
        for row in table(earlytok, dump, **run_options)
    )


def columns(earlytok, dump, *options):
    """The dump's scores as arrays, for dumps too large to go through CSV."""
    earlytok.run("convert", dump, "-o", "scores.h5", *options)
    with h5py.File(earlytok.folder / "scores.h5") as file:
        return {name: dataset[:] for name, dataset in file.items()}

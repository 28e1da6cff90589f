"""Copies dumps into data/, at a size that a repository can keep."""

import argparse
from pathlib import Path

import h5py
import numpy as np

# As many as bfloat16 has. The errors cancel: a mean of 50,000 losses moves by some 0.00003 nats.
SIGNIFICANT_BITS = 8


def store(source: Path, folder: Path) -> None:
    """Rounds the losses and compresses everything. All else in the dump stays as it is."""
    with h5py.File(source) as original, h5py.File(folder / source.name, "w", libver="v110") as copy:
        copy.attrs.update(original.attrs)
        for name, dataset in original.items():
            values = dataset[:]
            if name == "nll":
                fraction, exponent = np.frexp(values)
                values = np.ldexp(np.rint(np.ldexp(fraction, SIGNIFICANT_BITS)), exponent - SIGNIFICANT_BITS)
            elif values.dtype == object:
                values = values.astype(bytes)  # HDF5 compresses strings only if they have one length.
            copy.create_dataset(name, data=values, chunks=values.shape, compression=9, shuffle=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m analyses.storing", description=__doc__)
    parser.add_argument("dumps", metavar="DUMP", nargs="+", type=Path, help="an HDF5 dump")
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="where the copies go")
    options = parser.parse_args()
    if any(dump.resolve().parent == options.folder.resolve() for dump in options.dumps):
        parser.error("a copy would replace its original; name another folder")
    options.folder.mkdir(parents=True, exist_ok=True)
    for dump in options.dumps:
        store(dump, options.folder)


if __name__ == "__main__":
    main()

"""The least that a job can cost: reading its files or, if they are compressed, decompressing them."""

import struct
import sys
import zipfile
from pathlib import Path

import h5py

from .contest import Command

Stretch = tuple[int, int]  # an offset and a size


def _whole(path: Path) -> list[Stretch]:
    return [(0, path.stat().st_size)]


def _chunks(path: Path) -> list[Stretch]:
    with h5py.File(path) as file:
        scores = file["nll"].id
        chunks = map(scores.get_chunk_info, range(scores.get_num_chunks()))
        return [(chunk.byte_offset, chunk.size) for chunk in chunks]


def _scores_member(path: Path) -> list[Stretch]:
    """A member's bytes follow its header, which ends with the sizes of the two fields that lie between."""
    header = struct.Struct("<26xHH")
    with zipfile.ZipFile(path) as archive, path.open("rb") as file:
        member = archive.getinfo("nll.npy")
        file.seek(member.header_offset)
        fields = sum(header.unpack(file.read(header.size)))
        return [(member.header_offset + header.size + fields, member.compress_size)]


PACKINGS = {
    ".gz": ("gzip", _whole),
    ".zst": ("zstd", _whole),
    ".gzip.h5": ("chunks", _chunks),
    ".deflated.npz": ("deflate", _scores_member),
}


def floor(tools: Path, files: list[Path]) -> Command:
    if files[0].suffix == ".parquet":
        return [sys.executable, Path(__file__).with_name("bare_batches.py"), *files]
    for ending, (codec, stretches_of) in PACKINGS.items():
        if files[0].name.endswith(ending):
            (path,) = files
            numbers = (str(number) for stretch in stretches_of(path) for number in stretch)
            return [tools / "bare_unpack", codec, path, *numbers]
    return [tools / "bare_read", *files]

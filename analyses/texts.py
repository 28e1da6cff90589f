"""Public text for the studies and the tests, read from installed Debian packages."""

import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html/_sources")
AUSTEN_DATABASE = Path("/usr/lib/R/site-library/janeaustenr/data/Rdata.rdb")
# In the order that the database stores them.
NOVELS = ("emma", "mansfield_park", "northanger_abbey", "persuasion", "pride", "sense")
CHAPTER_HEADING = re.compile(r"^chapter [0-9ivxlc]+\.? *$", re.IGNORECASE | re.MULTILINE)
R_CHARACTER_VECTOR = 16


def python_docs() -> dict[str, str]:
    """The reST sources of Python's documentation (PSF licence), by page name."""
    _require(PYTHON_DOCS, "python3.11-doc")
    return {
        path.relative_to(PYTHON_DOCS).as_posix().removesuffix(".rst.txt"): path.read_text(encoding="utf-8")
        for path in sorted(PYTHON_DOCS.rglob("*.rst.txt"))
    }


def austen_chapters() -> dict[str, str]:
    """Every chapter of Jane Austen's six novels (public domain; the package is MIT), by name."""
    _require(AUSTEN_DATABASE, "r-cran-janeaustenr")
    chapters = {}
    for novel, record in zip(NOVELS, _r_records(AUSTEN_DATABASE.read_bytes()), strict=True):
        _title_page, *bodies = CHAPTER_HEADING.split("\n".join(_r_strings(record)))
        for number, body in enumerate(bodies, start=1):
            chapters[f"{novel}/{number:02}"] = body.strip() + "\n"
    return chapters


def long_documents(count: int, least_characters: int) -> dict[str, str]:
    """That many chapters and as many pages, evenly spaced by name, as `austen/NAME` and `python/NAME`."""
    documents = {}
    for domain, texts in (("austen", austen_chapters()), ("python", python_docs())):
        names = [name for name in sorted(texts) if len(texts[name]) >= least_characters]
        for index in range(count):
            name = names[index * len(names) // count]
            documents[f"{domain}/{name}"] = texts[name]
    return documents


def _require(path: Path, package: str) -> None:
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: install the Debian package {package}")


def _r_records(database: bytes) -> Iterator[bytes]:
    """Unpack an R lazy-load database: each record is a four-byte size and a zlib stream."""
    while database:
        stream = zlib.decompressobj()
        yield stream.decompress(database[4:])
        database = stream.unused_data


def _r_strings(record: bytes) -> Iterator[str]:
    """Decode a character vector in version 3 of R's XDR serialisation."""
    version, _writer, _oldest_reader, encoding_size = struct.unpack_from(">4i", record, 2)
    offset = 18 + encoding_size
    flags, count = struct.unpack_from(">2i", record, offset)
    if version != 3 or flags & 0xFF != R_CHARACTER_VECTOR:
        raise ValueError(f"{AUSTEN_DATABASE} does not hold version 3 character vectors")
    offset += 8
    for _ in range(count):
        _flags, size = struct.unpack_from(">2i", record, offset)
        start = offset + 8
        offset = start + max(size, 0)  # NA has size -1
        yield record[start:offset].decode("utf-8")

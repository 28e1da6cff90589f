"""Documents: reading them from text and JSONL files, and tokenising them."""

import gzip
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlytok.errors import refusal

JSONL_SUFFIXES = (".jsonl", ".ndjson", ".json")
TEXTS_A_CALL = 64


@dataclass(frozen=True)
class Text:
    name: str
    text: str
    group: str | None = None


@dataclass(frozen=True)
class Document:
    """ids[pos] is the token at pos, so ids[0] is never predicted. sizes holds each token's UTF-8 length."""

    name: str
    ids: NDArray[np.int32]
    sizes: NDArray[np.int32] | None = None
    group: str | None = None


def read_texts(
    paths: Sequence[str | os.PathLike[str]], field: str = "text", group_field: str | None = None
) -> Iterator[Text]:
    """A text file is one document and a JSONL file holds one a line. A folder stands for all its files."""
    files = [file.absolute() for path in paths for file in _files(Path(path))]
    if len({file.resolve() for file in files}) < len(files):
        raise refusal("a file is named twice, so its text would count twice", "name each file once")
    if not files:
        return
    # Names must not depend on the working folder, since they pair the documents of two runs.
    root = os.path.commonpath([os.path.normpath(file.parent) for file in files])
    for file in files:
        name = os.fsencode(os.path.relpath(file, root)).decode(errors="backslashreplace")
        if file.name.lower().removesuffix(".gz").endswith(JSONL_SUFFIXES):
            yield from _records(file, name, field, group_field)
        else:
            yield Text(name, "".join(_lines(file)), None if group_field is None else name)


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        path.stat()
        yield path
        return
    for child in sorted(path.iterdir(), key=_natural_order):
        if not child.name.startswith("."):
            yield from _files(child)


def _natural_order(path: Path) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name))]


def _lines(file: Path) -> Iterator[str]:
    """The file's lines, without a byte-order mark and with every line end as a newline."""
    opener = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(file, "rt", encoding="utf-8-sig") as stream:
            for line in stream:
                if "\0" in line:
                    raise UnicodeError
                yield line
    except UnicodeError:
        raise refusal("this is not UTF-8 text", "save it as UTF-8 text or JSONL", file=file) from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise refusal("the gzip data is damaged or cut short", "copy the file again", file=file) from None


def _records(file: Path, name: str, field: str, group_field: str | None) -> Iterator[Text]:
    for number, line in enumerate(_lines(file), start=1):
        if line.isspace():
            continue
        where = {"file": str(file), "place": f"line {number}"}
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise refusal("the line is not a JSON object", 'write one {"text": ...} a line', **where)
        text = record.get(field)
        if not isinstance(text, str):
            remedy = f"name one of {list(record)} with --field"
            raise refusal(f"there is no text in the field {field!r}", remedy, **where)
        if re.search("[\ud800-\udfff]", text):
            raise refusal("the text holds half of a surrogate pair", "mend or remove it", **where)
        if group_field is not None and record.get(group_field) is None:
            remedy = f"name one of {list(record)} with --group-field"
            raise refusal(f"there is no field {group_field!r}", remedy, **where)
        yield Text(f"{name}:{number}", text, None if group_field is None else str(record[group_field]))


def tokenize(
    tokenizer: Any, texts: Iterable[Text], bos: int | None, max_tokens: int | None = None
) -> list[Document]:
    """Puts bos, if any, before each text and keeps max_tokens after pos 0. Drops texts that give no score."""
    documents = []
    has_offsets = getattr(tokenizer, "is_fast", False)
    remaining = iter(texts)
    while batch := list(islice(remaining, TEXTS_A_CALL)):
        encoded = tokenizer(
            [item.text for item in batch],
            add_special_tokens=False,
            return_attention_mask=False,
            return_offsets_mapping=has_offsets,
            verbose=False,
        )
        kept = slice(None if max_tokens is None else max_tokens + 1)
        for index, item in enumerate(batch):
            first = [] if bos is None else [bos]
            ids = np.array((first + encoded["input_ids"][index])[kept], np.int32)
            if len(ids) < 2:
                continue
            sizes = None
            if has_offsets:
                ends = [0] * len(first) + [end for _, end in encoded["offset_mapping"][index]]
                sizes = token_sizes(item.text, ends)[kept].copy()
            documents.append(Document(item.name, ids, sizes, item.group))
    return documents


def token_sizes(text: str, ends: Sequence[int]) -> NDArray[np.int32]:
    """Shares all of the text's UTF-8 bytes among tokens that end at these character offsets.

    Decoding tokens one by one would miscount characters that are split, normalised or unknown. Here a
    character belongs to the first token that covers it, or else to the next one.
    """
    data = np.frombuffer(text.encode(), np.uint8)
    character_starts = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
    byte_ends = character_starts[np.maximum.accumulate(ends)]
    byte_ends[-1] = len(data)
    return np.diff(byte_ends, prepend=0).astype(np.int32)

"""Reads texts from files, folders and data sets."""

import gzip
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earlytok.errors import refusal
from earlytok.native import StrPath

from .spec import Spec
from .texts import Text, text_of

JSONL_SUFFIXES = (".jsonl", ".ndjson", ".json")
PARQUET_SUFFIXES = (".parquet", ".pq")
ARROW_SUFFIXES = (".arrow", ".feather", ".ipc")
FILE_SUFFIXES = (*JSONL_SUFFIXES, *PARQUET_SUFFIXES, *ARROW_SUFFIXES, ".npy", ".txt", ".md", ".raw", ".gz")
ROWS_A_READ = 256
# The datasets package leaves one of these sets in a folder that it saves.
SAVED_DATASET_FILES = (("state.json", "dataset_info.json"), ("dataset_dict.json",))
HELD_OUT_SPLITS = ("test", "validation")
# WikiText's title has one equals sign a side. Lines of formulas can too, but have no blank lines round them.
ARTICLE_TITLE = re.compile(r"(?<=^ \n)(?= ?= [^=\n].* = ?\n \n)", re.MULTILINE)

# A record's number from 1, and its fields.
Rows = Iterator[tuple[int, Mapping[str, Any]]]
# The name, location and rows of a file or a data set. A text file has no rows.
Source = tuple[str, str, Rows | None]


def read_texts(
    paths: Sequence[StrPath], field: str | None = None, group_field: str | None = None, articles: bool = False
) -> Iterator[Text]:
    """A text file is one document, and a table or data set has one a row. A folder stands for its files.

    With articles, each file or data set is read as WikiText, and has a document for each article.
    """
    specs = [Spec.parse(os.fspath(path)) for path in paths]
    files = [
        file.absolute() for spec in specs if not _is_dataset(spec) for file in _files(Path(spec.location))
    ]
    if len({file.resolve() for file in files}) < len(files):
        raise refusal("a file is named twice, so its text would count twice", "name each file once")
    return _texts(_sources(files, filter(_is_dataset, specs)), field, group_field, articles)


def check_apart(paths: Sequence[StrPath], output: Path) -> None:
    """The output must neither replace a text nor be read as one the next time."""
    for path in map(Path, paths):
        if path.exists() and output.exists() and output.samefile(path):
            raise refusal("this is both an input and the output", "give -o another name", file=path)
        if path.resolve() in output.resolve().parents:
            raise refusal("the output would lie among the texts", "give -o another folder", file=path)


def _texts(
    sources: Iterable[Source], field: str | None, group_field: str | None, articles: bool
) -> Iterator[Text]:
    for name, location, rows in sources:
        texts: Iterable[Text]
        if rows is None:
            texts = [Text(name, "".join(_lines(Path(location))), None if group_field is None else name)]
        else:
            unit = "line" if _has_suffix(location, JSONL_SUFFIXES) else "row"
            texts = (
                text_of(row, f"{name}:{number}", field, group_field, file=location, place=f"{unit} {number}")
                for number, row in rows
            )
        yield from _articles(name, list(texts), location) if articles else texts


def _sources(files: Sequence[Path], datasets: Iterable[Spec]) -> Iterator[Source]:
    # Names must not depend on the working folder, since they pair the documents of two runs.
    root = os.path.commonpath([os.path.normpath(file.parent) for file in files]) if files else ""
    for file in files:
        name = os.fsencode(os.path.relpath(file, root)).decode(errors="backslashreplace")
        yield name, str(file), _rows(file)
    for spec in datasets:
        name, records = _dataset(spec)
        yield name, spec.location, enumerate(records, start=1)


def _has_suffix(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().removesuffix(".gz").endswith(suffixes)


def _is_saved_dataset(folder: str) -> bool:
    return any(all(Path(folder, name).is_file() for name in names) for names in SAVED_DATASET_FILES)


def _is_dataset(spec: Spec) -> bool:
    """A name that looks like a file's is never sent to the Hub."""
    location = spec.location
    if os.path.isdir(location):
        return bool(spec.keys) or _is_saved_dataset(location)
    if os.path.lexists(location) or location.lower().endswith(FILE_SUFFIXES):
        spec.allow("a file", [])
        return False
    return re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", location) is not None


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


def _rows(file: Path) -> Rows | None:
    if _has_suffix(file.name, JSONL_SUFFIXES):
        return _json_rows(file)
    if _has_suffix(file.name, PARQUET_SUFFIXES + ARROW_SUFFIXES):
        return enumerate(_table_records(file), start=1)
    if _has_suffix(file.name, (".npy",)):
        return enumerate(_array_records(file), start=1)
    return None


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


def _json_rows(file: Path) -> Rows:
    for number, line in enumerate(_lines(file), start=1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            remedy = 'write one {"text": ...} a line'
            raise refusal("the line is not a JSON object", remedy, file=file, place=f"line {number}")
        yield number, record


def _table_records(file: Path) -> Iterator[Mapping[str, Any]]:
    import pyarrow
    from pyarrow import ipc, parquet

    try:
        with pyarrow.memory_map(str(file)) as stream:
            if _has_suffix(file.name, PARQUET_SUFFIXES):
                batches = parquet.ParquetFile(stream).iter_batches(ROWS_A_READ)
            elif stream.read_at(6, 0) == b"ARROW1":
                reader = ipc.open_file(stream)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = ipc.open_stream(stream)
            for batch in batches:
                yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise refusal(f"cannot read the table: {_reason(error)}", "copy the file again", file=file) from error


def _array_records(file: Path) -> Iterator[Mapping[str, Any]]:
    """Token ids: one document if the array is flat, and otherwise one a row."""
    try:
        ids = np.load(file, mmap_mode="r")
    except (ValueError, EOFError) as error:
        raise refusal(
            f"cannot read the array: {_reason(error)}", "save ids with numpy.save", file=file
        ) from error
    return ({"input_ids": row} for row in np.atleast_2d(ids))


def _dataset(spec: Spec) -> tuple[str, Iterable[Mapping[str, Any]]]:
    """The name and records of one split. It is streamed, so that --max-documents saves the download too."""
    import datasets

    location = spec.location
    is_saved = _is_saved_dataset(location)
    spec.allow("this data set", ["split"] if is_saved else ["config", "split", "revision"])
    config, revision = spec.keys.get("config"), spec.keys.get("revision")
    try:
        if is_saved:
            splits = datasets.load_from_disk(location)
        else:
            splits = datasets.load_dataset(location, config, revision=revision, streaming=True)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        cause = f"there is no such file, nor a data set that loads: {_reason(error)}"
        raise refusal(cause, "name a file, a folder or NAME[,config=C][,split=S]", file=location) from error
    parts = [Path(location).resolve().name if os.path.isdir(location) else location, config]
    if not isinstance(splits, Mapping):
        spec.allow("a single split", [])
        return "/".join(filter(None, parts)), splits
    usual = list(splits) if len(splits) == 1 else [name for name in HELD_OUT_SPLITS if name in splits]
    split = spec.keys.get("split", next(iter(usual), None))
    if split not in splits:
        remedy = f"add one of {', '.join(map(str, splits))} as ,split=NAME"
        raise refusal(f"there is no split {split or HELD_OUT_SPLITS[0]!r}", remedy, file=location)
    return "/".join(filter(None, [*parts, split])), splits[split]


def _reason(error: Exception) -> str:
    return " ".join(str(error).split())[:400].rstrip(".")


def _articles(name: str, lines: Sequence[Text], location: str) -> Iterator[Text]:
    """The Hub's copy of WikiText has a row for each line, and an empty one where the files have " \\n"."""
    strings = [line.text for line in lines if isinstance(line.text, str)]
    whole = "".join(each.removesuffix("\n") + "\n" for each in strings)
    before, *articles = ARTICLE_TITLE.split(re.sub(r"^ *\n", " \n", "\n" + whole, flags=re.MULTILINE))
    if len(strings) < len(lines) or not articles:
        raise refusal("no line is an article's title, as ' = Title = ' is", "drop --articles", file=location)
    if not before.isspace():
        articles.insert(0, before.removeprefix(" \n"))
    return (Text(f"{name}:{number}", text, lines[0].group) for number, text in enumerate(articles, start=1))

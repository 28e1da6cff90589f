"""Writes a run in each format, with the libraries that users write them with."""

import gzip
import io
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import earlytok
import h5py
import numpy as np
import polars as pl
import pyarrow as pa
import zstandard
from pyarrow import parquet
from safetensors.numpy import save_file

from .scores import SEED, VOCABULARY, Columns, Run, table, windows

COLUMNS = ("doc", "pos", "context", "nll")
WINDOW_FIELDS = ("doc", "start", "nll")
LLAMA_VOCABULARY = 2048


def _joined(blocks: Iterable[Columns], fields: Iterable[str]) -> dict[str, Any]:
    kept = list(blocks)
    return {name: np.concatenate([block[name] for block in kept]) for name in fields}


def _hdf5(path: Path, blocks: Iterable[Columns], rows: int, fields: Iterable[str], **storage: Any) -> None:
    with h5py.File(path, "w") as file:
        done = 0
        for block in blocks:
            for name in fields:
                cells = block[name]
                if not done:
                    options = {"dtype": cells.dtype, **(storage if name == "nll" else {})}
                    file.create_dataset(name, (rows, *cells.shape[1:]), **options)
                file[name][done : done + len(cells)] = cells
            done += len(block["nll"])


def hdf5_windows(path: Path, run: Run, fields: Iterable[str] = WINDOW_FIELDS, **storage: Any) -> None:
    _hdf5(path, windows(run), run.rows, fields, **storage)


def _token_bytes(doc: Any, index: Any) -> Any:
    """From 1 to 8, by a hash of the token's place in the text."""
    mixed = (index + 1_000_003 * doc).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(61)).astype(np.int32) + 1


def hdf5_bytes(path: Path, run: Run, is_coarse: bool) -> None:
    """The coarse tokenizer joins two of every ten of the other's tokens, so as many tokens hold more text."""

    def with_bytes(block: Columns) -> Columns:
        doc, index = block["doc"][:, None], block["start"][:, None] + np.arange(run.window)
        first = index + index // 9 if is_coarse else index
        joined = np.where(index % 9 == 8, _token_bytes(doc, first + 1), 0) if is_coarse else 0
        return {**block, "bytes": _token_bytes(doc, first) + joined}

    _hdf5(path, map(with_bytes, windows(run)), run.rows, (*WINDOW_FIELDS, "bytes"))


def hdf5_kl(path: Path, run: Run) -> None:
    """With a divergence that spans many doublings, as a quantisation's does."""
    blocks = ({**block, "kl": np.square(block["nll"] / 32)} for block in windows(run))
    _hdf5(path, blocks, run.rows, (*WINDOW_FIELDS, "kl"))


def hdf5_spelled(path: Path, run: Run) -> None:
    """With tokens, and a table of spellings as the scorer writes it."""
    hdf5_windows(path, run, (*WINDOW_FIELDS, "token"))
    lines = "".join(f"{token}\t{' ' * (token % 4 > 0)}w{token:x}\n" for token in range(VOCABULARY))
    with h5py.File(path, "r+") as file:
        file["earlytok_spellings"] = np.frombuffer(lines.encode(), np.uint8)


def hdf5_scored(path: Path, run: Run) -> None:
    """As the scorer writes it: with names, and with tokens and their bytes, which are compressed."""
    with earlytok.Writer(path) as writer:
        for block in windows(run):
            names = np.char.add("books/volume-", block["doc"].astype(str)).astype(object)
            writer.append(**block | {"doc": names, "bytes": block["token"] % 7 + 1})


def hdf5_gzip(path: Path, run: Run) -> None:
    hdf5_windows(path, run, compression="gzip", shuffle=True, chunks=(min(run.rows, 128), run.window))


def hdf5_table(path: Path, run: Run) -> None:
    _hdf5(path, table(run), run.tokens, COLUMNS)


def hdf5_reordered(path: Path, run: Run) -> None:
    """Whole documents in a random order, as batches sorted by length leave them."""
    whole = _joined(windows(run), WINDOW_FIELDS)
    order = np.random.default_rng(SEED).permutation(np.arange(run.rows).reshape(run.documents, -1)).ravel()
    _hdf5(path, [{name: cells[order] for name, cells in whole.items()}], run.rows, WINDOW_FIELDS)


def hdf5_shards(path: Path, run: Run) -> None:
    path.mkdir()
    whole, rows = _joined(windows(run), WINDOW_FIELDS), run.rows // run.documents
    for doc in range(run.documents):
        shard = {name: cells[doc * rows : (doc + 1) * rows] for name, cells in whole.items()}
        _hdf5(path / f"part{doc}.h5", [shard], rows, WINDOW_FIELDS)


def npy(path: Path, run: Run) -> None:
    stream = replace(run, documents=1, length=run.tokens)
    with path.open("wb") as file:
        np.save(file, _joined(windows(stream), ["nll"])["nll"])


def npz(path: Path, run: Run, save: Callable[..., None] = np.savez) -> None:
    with path.open("wb") as file:
        save(file, **_joined(windows(run), WINDOW_FIELDS))


def safetensors(path: Path, run: Run) -> None:
    save_file(_joined(windows(run), WINDOW_FIELDS), path)


def llama_logits(path: Path, run: Run) -> None:
    chunks, rows = max(2, run.tokens // run.window), run.window - run.window // 2 - 1
    random = np.random.default_rng(SEED)
    row = np.dtype([("scale", "f4"), ("least", "f4"), ("levels", "u2", LLAMA_VOCABULARY)])
    chunk = np.empty(rows, row)
    chunk["scale"], chunk["least"] = 16 / 65535, -16.5
    chunk["levels"] = random.integers(40_000, 65_536, (rows, LLAMA_VOCABULARY))
    with path.open("wb") as file:
        file.write(b"_logits_" + np.array([run.window, LLAMA_VOCABULARY, chunks], np.int32).tobytes())
        file.write(random.integers(0, LLAMA_VOCABULARY, (chunks, run.window), np.int32).tobytes())
        for _ in range(chunks):
            file.write(chunk.tobytes())


def parquet_rows(path: Path, run: Run) -> None:
    parquet.write_table(pa.table(_joined(table(run), COLUMNS)), path)


def parquet_lists(path: Path, run: Run) -> None:
    logprobs = -_joined(table(run), ["nll"])["nll"]
    offsets = np.linspace(0, len(logprobs), run.documents + 1).round().astype(np.int32)
    columns = {"doc": np.arange(run.documents), "logprob": pa.ListArray.from_arrays(offsets, logprobs)}
    parquet.write_table(pa.table(columns), path, row_group_size=max(1, (1 << 20) // run.length))


def _frames(run: Run) -> Iterator[Any]:
    """With the columns that text formats add: a token's text, and a log-probability with Python's digits."""
    words = pl.Series([" the", ",", " of", ".", '"', " and", "\n", " model", "ing", " context", " a", "s"])
    for block in table(run):
        frame = pl.DataFrame(block).with_columns(logprob=-pl.col("nll").cast(pl.Float64))
        yield frame.with_columns(text=words.gather(block["token"] % len(words)))


def csv(path: Path, run: Run, *more: Any, opener: Callable[..., Any] = open, **changed: Any) -> None:
    with opener(path, "wb") as file:
        for i, frame in enumerate(_frames(run)):
            text = io.BytesIO()
            frame.with_columns(**changed).select(*COLUMNS, *more).write_csv(text, include_header=not i)
            file.write(text.getbuffer())


def csv_shuffled(path: Path, run: Run) -> None:
    order = np.random.default_rng([SEED, run.model]).permutation(run.tokens)
    pl.DataFrame(_joined(table(run), COLUMNS))[order].write_csv(path)


def lines(path: Path, run: Run, line: str, *items: Any, separator: str = ", ") -> None:
    """A line for each document. In line, @ stands for its id and then for each of the items, joined."""
    joined = {f"items{i}": item.cast(pl.String).str.join(separator) for i, item in enumerate(items)}
    with path.open("wb") as file:
        for frame in _frames(run):
            documents = frame.group_by("doc", maintain_order=True).agg(**joined)
            documents.select(_filled(line, "doc", *joined)).write_csv(
                file, include_header=False, quote_style="never"
            )


def _filled(template: str, *columns: str) -> Any:
    """The last columns take the places of the template's @ signs."""
    first, *rest = template.split("@")
    pairs = zip(columns[len(columns) - len(rest) :], rest, strict=True)
    return pl.concat_str(
        pl.lit(first), *(part for name, text in pairs for part in (pl.col(name), pl.lit(text)))
    )


def _lines_of(line: str, *items: Any, **options: str) -> Callable[[Path, Run], None]:
    return lambda path, run: lines(path, run, line, *items, **options)


json_lists = _lines_of('{"doc": @, "logprob": [@]}', pl.col("logprob"))


def json_lists_reordered(path: Path, run: Run) -> None:
    json_lists(path, run)
    records = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(records[i] for i in np.random.default_rng(SEED).permutation(len(records))))


WRITERS: dict[str, Callable[[Path, Run], None]] = {
    "h5": hdf5_windows,
    "spelled.h5": hdf5_spelled,
    "scored.h5": hdf5_scored,
    "kl.h5": hdf5_kl,
    "tokens.h5": partial(hdf5_windows, fields=(*WINDOW_FIELDS, "token")),
    "fine.h5": partial(hdf5_bytes, is_coarse=False),
    "coarse.h5": partial(hdf5_bytes, is_coarse=True),
    "half.h5": partial(hdf5_windows, dtype="f2"),
    "gzip.h5": hdf5_gzip,
    "table.h5": hdf5_table,
    "reordered.h5": hdf5_reordered,
    "shards": hdf5_shards,
    "npy": npy,
    "npz": npz,
    "deflated.npz": partial(npz, save=np.savez_compressed),
    "safetensors": safetensors,
    "parquet": parquet_rows,
    "lists.parquet": parquet_lists,
    "kld": llama_logits,
    "csv": csv,
    "csv.gz": partial(csv, opener=partial(gzip.open, compresslevel=1)),
    "csv.zst": partial(csv, opener=zstandard.open),
    "named.csv": partial(csv, doc=_filled("books/volume-@.txt", "doc")),
    "quoted.csv": lambda path, run: csv(path, run, "token", token=pl.col("text")),
    "shuffled.csv": csv_shuffled,
    "txt": _lines_of("@", pl.col("nll"), separator="\n"),
    "fairseq.log": _lines_of(
        "2024-01-01 00:00:00 | INFO | fairseq_cli.eval_lm | @ @",
        _filled("w@ [-@]", "token", "nll"),
        separator="\t",
    ),
    "jsonl": json_lists,
    "reordered.jsonl": json_lists_reordered,
    "rows.jsonl": lambda path, run: pl.DataFrame(_joined(table(run), COLUMNS)).write_ndjson(path),
    "openai.jsonl": _lines_of(
        '{"doc": @, "choices": [{"index": 0, "logprobs": {"tokens": ["<s>", @], '
        '"token_logprobs": [null, @]}}], "usage": {"prompt_tokens": 2049, "completion_tokens": 0}}',
        _filled('" w@"', "token"),
        pl.col("logprob"),
    ),
    "vllm.jsonl": _lines_of(
        '{"doc": @, "choices": [{"prompt_token_ids": [0, @], "prompt_logprobs": [null, @]}]}',
        pl.col("token"),
        _filled('{"@": {"logprob": @, "rank": 1, "decoded_token": " w"}}', "token", "logprob"),
    ),
    "sglang.jsonl": _lines_of(
        '{"doc": @, "meta_info": {"input_token_logprobs": [[null, 0, null], @]}}',
        _filled("[@, @, null]", "logprob", "token"),
    ),
    "tgi.jsonl": _lines_of(
        '{"doc": @, "details": {"prefill": [{"id": 0, "text": "<s>", "logprob": null}, @]}}',
        _filled('{"id": @, "text": " w", "logprob": @}', "token", "logprob"),
    ),
}


@dataclass(frozen=True)
class Input:
    run: Run
    form: str = "h5"  # a key of WRITERS
    keys: str = ""  # for earlytok

    def make(self, folder: Path, scale: float) -> Path:
        """Keeps a file that is already there. One takes its name only when it is whole."""
        run = self.run.scaled(scale)
        path = folder / "d{}_n{}_w{}_s{}_m{}.{}".format(*astuple(run), self.form)
        if not path.exists():
            unfinished = folder / f"unfinished.{self.form}"
            shutil.rmtree(unfinished, ignore_errors=True)
            WRITERS[self.form](unfinished, run)
            unfinished.rename(path)
        return path

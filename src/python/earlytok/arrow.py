"""Lends pyarrow to the C library, which reads Parquet and Arrow files as streams of record batches.

Nothing here knows what a column means. The contract is in include/earlytok/arrow.h.
"""

import mmap
import os
from array import array
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa

from .native import CArrowRequest

PARQUET, ARROW_FILE, ARROW_STREAM = range(3)
# Without a buffer, pyarrow reads a column's whole row group at once.
BUFFER_BYTES = 1 << 16
BYTES_AN_ITEM = 16

Batches = Iterator[tuple[pa.RecordBatch, float]]


class Wanted(NamedTuple):
    """The parts of an et_arrow_request that the batches need after it is gone."""

    fields: list[int]
    leaves: list[int]
    batch_items: int


class RangeIndex(NamedTuple):
    """A named index of evenly spaced numbers, which pandas stores in the metadata and not as a column."""

    name: str
    values: range


def export(request: CArrowRequest, stream: int) -> None:
    """Fills the ArrowArrayStream at that address."""
    leaves = request.leaves[: request.leaf_count]
    wanted = Wanted(
        sorted({leaf.field for leaf in leaves}), sorted({leaf.number for leaf in leaves}), request.batch_items
    )
    # pyarrow would expand a leading ~.
    path = os.path.join(b".", request.path)
    if request.container == PARQUET:
        schema, batches = _open_parquet(path, wanted)
    else:
        schema, batches = _open_ipc(path, request.container, wanted)
    # The pointer is copied, since the request lasts only for this call.
    progress = type(request.progress)(request.progress.contents)
    pa.RecordBatchReader.from_batches(schema, _checked(batches, progress))._export_to_c(stream)


def _checked(batches: Batches, progress: Any) -> Iterator[pa.RecordBatch]:
    for batch, share in batches:
        batch.validate()
        progress[0] = share
        yield batch


def _open_parquet(path: bytes, wanted: Wanted) -> tuple[pa.Schema, Batches]:
    from pyarrow import parquet

    file = parquet.ParquetFile(
        pa.OSFile(path), buffer_size=BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
    )
    whole = file.schema_arrow
    index = _wanted_index(whole, wanted, lambda: file.metadata.num_rows)
    if not wanted.leaves:
        # Polars and DuckDB put the user's metadata in the file's, and not in the schema.
        metadata = (file.metadata.metadata or {}) | (whole.metadata or {})
        return _with_index(whole.with_metadata(metadata), iter(()), index)
    # Only a batch shows what is left of the schema.
    stored = [leaf for leaf in wanted.leaves if leaf < file.metadata.num_columns]
    batches = _row_groups(file, stored or [0], wanted.batch_items)
    first = next(batches, None)
    if first is None:
        return _with_index(whole, batches, index)
    # Through iter, the first batch is freed once it has been given.
    return _with_index(first[0].schema, chain(iter([first]), batches), index)


def _row_groups(file: Any, leaves: list[int], batch_items: int) -> Batches:
    """pyarrow sizes batches in rows, and a row may be a token or a book."""
    columns = [file.schema.column(leaf).path for leaf in leaves]
    done = 0
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        items = max(1, *(group.column(leaf).num_values for leaf in leaves))
        rows = max(1, batch_items * group.num_rows // items)
        for batch in file.iter_batches(rows, [index], columns, use_threads=False):
            done += batch.num_rows
            yield batch, done / max(done, file.metadata.num_rows)
    if done != file.metadata.num_rows:
        raise pa.ArrowInvalid(f"it has {done} rows, and its footer counts {file.metadata.num_rows}")


def _open_ipc(path: bytes, container: int, wanted: Wanted) -> tuple[pa.Schema, Batches]:
    """The file is mapped, so a batch of any size is read in place, unless it is compressed."""
    with open(path, "rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def read(fields: list[int]) -> tuple[pa.Schema, Batches]:
        return _read_ipc(pa.BufferReader(pa.py_buffer(mapping)), container, fields)

    whole, all_batches = read([])
    index = _wanted_index(whole, wanted, lambda: sum(batch.num_rows for batch, _ in all_batches))
    schema, batches = read([field for field in wanted.fields if field < len(whole)])
    return _with_index(schema, _slices(batches, mapping, wanted), index)


def _read_ipc(source: Any, container: int, fields: list[int]) -> tuple[pa.Schema, Batches]:
    """No fields means all."""
    options = pa.ipc.IpcReadOptions(use_threads=False)
    if container == ARROW_FILE:
        # Asked for only some fields, this reader would copy them out of the mapping.
        reader = pa.ipc.open_file(source, options=options)
        count = reader.num_record_batches
        return reader.schema, ((reader.get_batch(index), (index + 1) / count) for index in range(count))
    options.included_fields = fields
    reader = pa.ipc.open_stream(source, options=options)
    return reader.schema, _whole_stream(reader, source)


def _whole_stream(reader: Any, source: Any) -> Batches:
    for batch in reader:
        yield batch, source.tell() / source.size()
    if source.tell() < source.size():
        raise pa.ArrowInvalid("more follows the end of its stream, as when files are joined with cat")


def _slices(batches: Batches, mapping: mmap.mmap, wanted: Wanted) -> Batches:
    """Gives large batches in slices, and lets go of the pages that have been read."""
    slice_bytes = wanted.batch_items * BYTES_AN_ITEM
    mapped_bytes, before = 0, 0.0
    for batch, after in batches:
        batch.validate()
        size = batch.get_total_buffer_size()
        rows = max(1, slice_bytes * batch.num_rows // max(size, 1))
        for first in range(0, batch.num_rows, rows):
            mapped_bytes += min(size, slice_bytes)
            if mapped_bytes >= slice_bytes:
                mapping.madvise(mmap.MADV_DONTNEED)
                mapped_bytes = 0
            yield batch.slice(first, rows), before + (after - before) * first / batch.num_rows
        before = after


def _wanted_index(whole: pa.Schema, wanted: Wanted, count_rows: Callable[[], int]) -> RangeIndex | None:
    """The index counts as a field after the file's own."""
    if wanted.fields and len(whole) not in wanted.fields:
        return None
    for entry in (whole.pandas_metadata or {}).get("index_columns", []):
        if not isinstance(entry, dict) or entry["name"] in (None, *whole.names):
            continue
        values = range(entry["start"], entry["stop"], entry["step"])
        # Other writers copy the metadata to parts of the table, which it no longer describes.
        if len(values) == count_rows():
            return RangeIndex(str(entry["name"]), values)
    return None


def _with_index(schema: pa.Schema, batches: Batches, index: RangeIndex | None) -> tuple[pa.Schema, Batches]:
    if index is None:
        return schema, batches
    field = pa.field(index.name, pa.int64())

    def indexed(values: range) -> Batches:
        for batch, share in batches:
            numbers = pa.py_buffer(array("q", values[: batch.num_rows]))
            column = pa.Array.from_buffers(field.type, batch.num_rows, [None, numbers])
            yield batch.append_column(field, column), share
            values = values[batch.num_rows :]

    return schema.append(field), indexed(index.values)

"""Lends pyarrow to the C library, which reads Parquet and Arrow files as streams of record batches.

Nothing here knows what a column means. The contract is in include/earlytok/arrow.h.
"""

import mmap
import os
from collections.abc import Iterator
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
    if not wanted.leaves:
        # Polars and DuckDB put the user's metadata in the file's, and not in the schema.
        metadata = (file.metadata.metadata or {}) | (file.schema_arrow.metadata or {})
        return file.schema_arrow.with_metadata(metadata), iter(())
    # Only a batch shows what is left of the schema.
    batches = _row_groups(file, wanted)
    first = next(batches, None)
    if first is None:
        return file.schema_arrow, batches
    # Through iter, the first batch is freed once it has been given.
    return first[0].schema, chain(iter([first]), batches)


def _row_groups(file: Any, wanted: Wanted) -> Batches:
    """pyarrow sizes batches in rows, and a row may be a token or a book."""
    columns = [file.schema.column(leaf).path for leaf in wanted.leaves]
    done = 0
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        items = max(1, *(group.column(leaf).num_values for leaf in wanted.leaves))
        rows = max(1, wanted.batch_items * group.num_rows // items)
        for batch in file.iter_batches(rows, [index], columns, use_threads=False):
            done += batch.num_rows
            yield batch, done / max(done, file.metadata.num_rows)
    if done != file.metadata.num_rows:
        raise pa.ArrowInvalid(f"it has {done} rows, and its footer counts {file.metadata.num_rows}")


def _open_ipc(path: bytes, container: int, wanted: Wanted) -> tuple[pa.Schema, Batches]:
    """The file is mapped, so a batch of any size is read in place, unless it is compressed."""
    with open(path, "rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    source = pa.BufferReader(pa.py_buffer(mapping))
    options = pa.ipc.IpcReadOptions(use_threads=False)
    if container == ARROW_FILE:
        # Asked for only some fields, this reader would copy them out of the mapping.
        reader = pa.ipc.open_file(source, options=options)
        count = reader.num_record_batches
        batches: Batches = ((reader.get_batch(index), (index + 1) / count) for index in range(count))
    else:
        options.included_fields = wanted.fields
        reader = pa.ipc.open_stream(source, options=options)
        batches = _whole_stream(reader, source)
    return reader.schema, _slices(batches, mapping, wanted)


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

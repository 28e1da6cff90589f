"""Writing Parquet and Arrow files for tests. Each function takes a table or a dictionary of columns."""

import pyarrow as pa
from pyarrow import parquet


def save_parquet(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.table(columns), path, **options)
    return path


def save_arrow_stream(path, columns, rows=None, new_writer=pa.ipc.new_stream, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.table(columns)
    with new_writer(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=rows)
    return path


def save_arrow_file(path, columns, **options):
    return save_arrow_stream(path, columns, new_writer=pa.ipc.new_file, **options)

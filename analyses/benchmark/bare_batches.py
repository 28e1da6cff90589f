"""Decodes a Parquet file with pyarrow, in batches of the size that earlytok asks for."""

import sys

# As in the command, since pyarrow then starts sooner.
sys.modules["numpy"] = None  # type: ignore[assignment]

from pyarrow import parquet  # noqa: E402

BATCH_ITEMS = 1 << 17

file = parquet.ParquetFile(sys.argv[1], buffer_size=1 << 16, pre_buffer=False)
group = file.metadata.row_group(0)
items = max(group.column(index).num_values for index in range(group.num_columns))
for _ in file.iter_batches(max(1, BATCH_ITEMS * group.num_rows // items)):
    pass

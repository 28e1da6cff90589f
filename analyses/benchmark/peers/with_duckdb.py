"""DuckDB, with each file's schema given."""

import duckdb

from . import THREADS, WINDOW, summary
from .summary import Answer


def _curve(scores: str, path: str) -> Answer:
    query = f"SELECT doc, ceil(log2(context))::INT, sum(nll), count(*) FROM ({scores}) GROUP BY ALL"
    database = duckdb.connect(config={"threads": THREADS, "preserve_insertion_order": False})
    database.execute("SET enable_progress_bar = false")
    return summary.curve_of_groups(*database.execute(query, [path]).fetchnumpy().values())


def _curve_of_lists(path: str, field: str, kind: str, logprobs: str) -> Answer:
    records = f"read_json(?, format = 'newline_delimited', columns = {{doc: 'INT', {field}: '{kind}'}})"
    return _curve_of_records(records, logprobs, path)


def _curve_of_records(records: str, logprobs: str, path: str) -> Answer:
    context = f"unnest(range(len(list))) % {WINDOW} + 1"
    lists = f"SELECT doc, {logprobs} AS list FROM {records}"
    return _curve(
        f"SELECT doc, -unnest(list) AS nll, {context} AS context FROM ({lists})",
        path,
    )


def csv(path: str) -> Answer:
    return _curve("FROM read_csv(?, delim = ',', quote = '\"', escape = '\"', header = true)", path)


def json_lists(path: str) -> Answer:
    return _curve_of_lists(path, "logprob", "DOUBLE[]", "logprob")


def parquet(path: str) -> Answer:
    return _curve("FROM read_parquet(?)", path)


def parquet_lists(path: str) -> Answer:
    return _curve_of_records("read_parquet(?)", "logprob", path)


def vllm(path: str) -> Answer:
    """Each map holds only the prompt's own token."""
    kind = "STRUCT(prompt_logprobs MAP(VARCHAR, STRUCT(logprob DOUBLE))[])[]"
    return _curve_of_lists(
        path, "choices", kind, "[map_values(x)[1].logprob FOR x IN choices[1].prompt_logprobs[2:]]"
    )


def sglang(path: str) -> Answer:
    kind = "STRUCT(input_token_logprobs DOUBLE[][])"
    return _curve_of_lists(path, "meta_info", kind, "[x[1] FOR x IN meta_info.input_token_logprobs[2:]]")

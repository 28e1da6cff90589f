"""Polars, with lazy scans on its streaming engine."""

from typing import Any

import polars as pl

from . import WINDOW, summary
from .summary import Answer

NUMBERS = {"pos": pl.Int32, "context": pl.Int32, "nll": pl.Float64}


def _columns(frame: Any) -> list[Any]:
    return [column.to_numpy() for column in frame.collect(engine="streaming")]


def _bin(context: Any) -> Any:
    return (32 - (context - 1).cast(pl.UInt32).bitwise_leading_zeros()).alias("bin")


def _curve(scores: Any) -> Answer:
    groups = scores.group_by("doc", _bin(pl.col("context"))).agg(pl.col("nll").sum(), pl.len())
    return summary.curve_of_groups(*_columns(groups))


def _curve_of_lists(records: Any, logprobs: Any) -> Answer:
    lists = records.select("doc", nll=logprobs).with_columns(index=pl.int_ranges(pl.col("nll").list.len()))
    return _curve(
        lists.explode("nll", "index").select("doc", -pl.col("nll"), context=pl.col("index") % WINDOW + 1)
    )


def _ppl(nll: Any) -> Answer:
    return summary.ppl(*_columns(nll.select(pl.col("nll").sum(), pl.len())))


def csv(path: str) -> Answer:
    return _curve(pl.scan_csv(path, schema_overrides=NUMBERS))


def json_rows(path: str) -> Answer:
    return _curve(pl.scan_ndjson(path, schema={"doc": pl.Int32, "context": pl.Int32, "nll": pl.Float64}))


def json_lists(path: str) -> Answer:
    schema = {"doc": pl.Int32, "logprob": pl.List(pl.Float64)}
    return _curve_of_lists(pl.scan_ndjson(path, schema=schema), pl.col("logprob"))


def parquet(path: str) -> Answer:
    return _curve(pl.scan_parquet(path))


def parquet_lists(path: str) -> Answer:
    return _curve_of_lists(pl.scan_parquet(path), pl.col("logprob"))


def openai(path: str) -> Answer:
    choice = pl.Struct({"logprobs": pl.Struct({"token_logprobs": pl.List(pl.Float64)})})
    logprobs = pl.col("choices").list.first().struct["logprobs"].struct["token_logprobs"].list.slice(1)
    return _curve_of_lists(
        pl.scan_ndjson(path, schema={"doc": pl.Int32, "choices": pl.List(choice)}), logprobs
    )


def tgi(path: str) -> Answer:
    details = pl.Struct({"prefill": pl.List(pl.Struct({"logprob": pl.Float64}))})
    logprobs = pl.col("details").struct["prefill"].list.slice(1).list.eval(pl.element().struct["logprob"])
    return _curve_of_lists(pl.scan_ndjson(path, schema={"doc": pl.Int32, "details": details}), logprobs)


def numbers(path: str) -> Answer:
    return _ppl(pl.scan_csv(path, has_header=False, schema={"nll": pl.Float64}))


def fairseq(path: str) -> Answer:
    lines = pl.scan_csv(path, has_header=False, separator="\0", quote_char=None, schema={"nll": pl.String})
    words = lines.select(pl.col("nll").str.split("\t")).explode("nll")
    return _ppl(
        words.select(
            -pl.col("nll").str.split_exact(" [", 1).struct[1].str.head(-1).cast(pl.Float64).alias("nll")
        )
    )


def gain(baseline: str, candidate: str) -> Answer:
    a, b = (
        pl.scan_csv(path, schema_overrides={"doc": pl.Int32, **NUMBERS}) for path in (baseline, candidate)
    )
    pairs = a.select("doc", "pos", base="nll").join(b.select("doc", "pos", "nll"), on=["doc", "pos"])
    _, sums, counts = _columns(pairs.group_by("doc").agg((pl.col("base") - pl.col("nll")).sum(), pl.len()))
    return {"tokens": counts.sum(), "terms": {"total": summary.ratio(sums, counts)}}


def gain_of_lists(baseline: str, candidate: str) -> Answer:
    schema = {"doc": pl.Int32, "logprob": pl.List(pl.Float64)}
    lists = pl.col("logprob").list
    a, b = (
        pl.scan_ndjson(path, schema=schema).select("doc", sums=lists.sum(), counts=lists.len())
        for path in (baseline, candidate)
    )
    pairs = a.join(b, on=["doc", "counts"]).select(pl.col("sums_right") - pl.col("sums"), "counts")
    sums, counts = _columns(pairs)
    return {"tokens": counts.sum(), "terms": {"total": summary.ratio(sums, counts)}}


def to_hdf5(path: str, output: str) -> None:
    import h5py

    with h5py.File(output, "w") as file:
        for column in pl.read_csv(path, schema_overrides={"doc": pl.Int32, **NUMBERS}):
            packing = {} if column.name == "nll" else {"compression": 1, "shuffle": True}
            file.create_dataset(column.name, data=column.to_numpy(), **packing)


def to_csv(path: str, output: str) -> None:
    import h5py

    pl.DataFrame({name: cells[:] for name, cells in h5py.File(path).items()}).write_csv(output)

"""The headline figures of a result as a flat dict, under keys that stay the same from step to step."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from .errors import refusal

Json = Mapping[str, Any]
Figures = Iterator[tuple[str, float | None]]


def metrics_of(result: Json) -> dict[str, float]:
    figures = FIGURES.get(result["command"])
    if figures is None:
        raise refusal(f"{result['command']} has no metrics", f"use to_dict(), or one of {', '.join(FIGURES)}")
    return {key: float(value) for key, value in figures(result) if value is not None}


def _each(items: Sequence[Json], figures: Callable[[Json], Figures]) -> Figures:
    """Only several runs or models are named, since a dump's name often holds its step."""
    for item in items:
        prefix = f"{item['name']}/" if len(items) > 1 else ""
        yield from ((prefix + key, value) for key, value in figures(item))


def _with_interval(key: str, estimate: Json) -> Figures:
    """A figure in bits per byte has that in its key, so that no chart mixes it with nats."""
    unit = "nats" if "nats" in estimate else "bits_per_byte"
    key = key if unit == "nats" else f"{key}_{unit}"
    yield from ((key, estimate[unit]), (f"{key}_low", estimate["low"]), (f"{key}_high", estimate["high"]))


def _perplexity(run: Json) -> Figures:
    yield from (("loss", run["nll"]), ("ppl", run["ppl"]), ("bits_per_byte", run["bits_per_byte"]))


def _curve(run: Json) -> Figures:
    yield from ((f"loss_{each['from']}_{each['to']}", each["nll"]) for each in run["bins"])


def _measure(name: str, run: Json) -> Figures:
    yield from ((name, run["mean"]), (f"{name}_p99", run["p99"]))
    yield from ((f"{name}_{each['from']}_{each['to']}", each["mean"]) for each in run["bins"])


def _curves(result: Json) -> Figures:
    return _each(result["runs"], partial(_measure, result["measure"]) if "measure" in result else _curve)


def _windows(model: Json) -> Figures:
    for row in model["windows"]:
        yield f"nonoverlapping_ppl_{row['window']}", row["nonoverlapping"]["ppl"]
        yield f"sliding_ppl_{row['window']}", row["sliding"]["ppl"]
        yield from _with_interval(f"curse_{row['window']}", row["curse"])


def _split(result: Json) -> Figures:
    for name, term in result["terms"].items():
        yield from _with_interval(name, term)


def _mean_loss(bins: Sequence[Json], first: int, last: int) -> float | None:
    """Over these contexts, if no bin lies across their ends."""
    inside = [each for each in bins if each["from"] <= last and each["to"] >= first and each["tokens"]]
    if not inside or inside[0]["from"] < first or inside[-1]["to"] > last:
        return None
    return math.fsum(each["nll"] * each["tokens"] for each in inside) / math.fsum(
        each["tokens"] for each in inside
    )


def _report(result: Json) -> Figures:
    """Of the candidate at the horizon or, where there is no split, of the first run at its window."""
    split, runs = result.get("compare"), result["ppl"]["runs"]
    run = next(each for each in runs if not split or each["name"] == split["candidate"])
    horizon = split["horizon"] if split else run["window"]
    yield from _perplexity(run)
    if split:
        yield from _split(split)
    for curve in result.get("curve", {}).get("runs", []):
        if curve["name"] == run["name"] and horizon:
            yield "early_loss", _mean_loss(curve["bins"], 1, max(1, horizon // 8))
            yield "late_loss", _mean_loss(curve["bins"], horizon // 2 + 1, horizon)
    for model in result.get("windows", {}).get("models", []):
        if any(each["run"] == run["name"] for each in model["strides"]):
            for row in (each for each in model["windows"] if each["window"] == horizon):
                yield from _with_interval("curse", row["curse"])


FIGURES: dict[str, Callable[[Json], Figures]] = {
    "ppl": lambda result: _each(result["runs"], _perplexity),
    "curve": _curves,
    "windows": lambda result: _each(result["models"], _windows),
    "compare": _split,
    "report": _report,
}

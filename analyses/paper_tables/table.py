"""The published figures, and the pairs of runs among them that can be split."""

import csv
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import earlytok

PATH = Path(__file__).parents[2] / "data" / "paper" / "alibi_wikitext103.csv"
TERMS = ("total", "model", "early", "long_range")


class Cell(NamedTuple):
    model: str
    train_length: int
    window: int
    stride: int
    ppl: float


def read_cells() -> list[Cell]:
    with PATH.open(newline="", encoding="utf-8") as file:
        return [
            Cell(
                row["model"],
                int(row["train_length"]),
                int(row["window"]),
                int(row["stride"]),
                float(row["ppl"]),
            )
            for row in csv.DictReader(file)
        ]


def split(baseline: str, candidate: str, window: int) -> earlytok.Result:
    return earlytok.published(PATH, baseline=baseline, candidate=candidate, window=window)


def is_whole(result: earlytok.Result) -> bool:
    """Whether every term was tested and is known."""
    return all(term.status == "measured" for term in result.terms.values())


def has_stride_test(result: earlytok.Result) -> bool:
    return result.stride_1.curse is not None


def splits(cells: list[Cell]) -> Iterator[earlytok.Result]:
    """Each model at its training length against each nonoverlapping run, where either method applies."""
    runs = sorted(cell for cell in cells if cell.stride == cell.window)
    # Both methods need a figure of the candidate's at stride 1.
    slid = {cell.model for cell in cells if cell.stride == 1}
    baselines = [cell for cell in runs if cell.window == cell.train_length]
    for baseline, candidate in product(baselines, (cell for cell in runs if cell.model in slid)):
        if baseline != candidate:
            result = split(baseline.model, candidate.model, candidate.window)
            if is_whole(result) or has_stride_test(result):
                yield result

"""The commands that read no dump, so that their time is nearly all start-up."""

import csv

import numpy as np

from . import HORIZON, WINDOW
from .summary import Answer


def slopes() -> Answer:
    return {"heads": [{"slope": slope} for slope in 2 ** (-8 / 16 * np.arange(1, 17))]}


def plan() -> Answer:
    windows, strides = np.array([[HORIZON, WINDOW, HORIZON], [HORIZON, WINDOW, HORIZON // 8]])
    costs = windows / strides
    return {"runs": [{"cost": cost} for cost in costs], "sample": {"cost": costs[-1] / 9}}


def published(path: str) -> Answer:
    with open(path) as file:
        rows = {(row["model"], int(row["window"]), int(row["stride"])): row for row in csv.DictReader(file)}
    chain = ("sinusoidal-512", 512, 512), ("alibi-512", 512, 512), ("alibi-512", 3072, 3072)
    losses = np.log([float(rows[run]["ppl"]) for run in chain])
    return {"terms": {"total": {"nats": losses[0] - losses[-1]}, "model": {"nats": losses[0] - losses[1]}}}

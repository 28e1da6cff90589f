"""python -m analyses.estimator_coverage: writes every trial as CSV, and prints how many were covered."""

import argparse
import csv
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from earlytok.score.windows import Protocol

from analyses.pretrained import gpt2
from analyses.pretrained.score import make_dumps

from .trials import PAIRS, TERMS, AllPositions, Trial, trials

# This measures the split at every horizon of the trials. It is too large to be stored.
SLIDING = Protocol(128, 8, all_positions=True)
COLUMNS = ("trials", "estimated", "covered", "measured", "estimate", "error", "width")


def summary(label: str, chosen: Sequence[Trial]) -> str:
    answers = [
        (trial.measured, trial.estimate, abs(trial.estimate - trial.measured), trial.high - trial.low)
        for trial in chosen
        if trial.estimate is not None and trial.low is not None and trial.high is not None
    ]
    means = [f"{fmean(column):.4f}" for column in zip(*answers, strict=True)] or ["-"] * 4
    cells = [label, len(chosen), len(answers), sum(trial.covers for trial in chosen), *means]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dumps", type=Path, default=Path("build/gpt2"), help="made here if missing")
    parser.add_argument("--output", type=Path, default=Path("build/estimator_trials.csv"))
    arguments = parser.parse_args()

    dumps = make_dumps(arguments.dumps, [gpt2.LONG, SLIDING], gpt2.DOCUMENTS_A_DOMAIN)
    results = list(trials(*map(AllPositions, dumps)))
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    with arguments.output.open("w", newline="") as file:
        rounded = ([round(cell, 6) if isinstance(cell, float) else cell for cell in row] for row in results)
        csv.writer(file, lineterminator="\n").writerows([Trial._fields, *rounded])

    for term in TERMS:
        print(f"\n| `{term}` | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
        for texts, models in dict.fromkeys((each.texts, each.models) for each in results):
            chosen = [each for each in results if each[:2] == (texts, models) and each.term == term]
            print(summary(f"{texts}, {models} model{'s' * (models - 1)}", chosen))
            for pair in PAIRS if (texts, models) == ("all", 1) else ():
                some = [each for each in chosen if (each.horizon, each.window) == pair]
                print(summary(f"of which {pair[0]} against {pair[1]}", some))


if __name__ == "__main__":
    main()

"""numpy on several models. Each section of the report comes from sums by document and context."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import one_run, summary
from .dumps import Windows, in_parallel
from .evidence import inputs
from .summary import Answer, Array, bin_starts, jackknife_se, ratio, whole_then_left_out
from .two_runs import Pair, basis, by_context

FEATURED = 8  # the models that a report shows in detail


@dataclass
class Run:
    """The arrays are [document, context]."""

    sums: Array
    counts: Array
    first_window: Array

    def losses(self) -> Array:
        return np.asarray(self.sums.sum(1))

    def ppl(self) -> Answer:
        return dict(summary.ppl(self.losses(), self.counts.sum(1))["runs"][0])

    def curve(self) -> Answer:
        starts = bin_starts(self.sums.shape[1])
        binned = (np.add.reduceat(each, starts, axis=1) for each in (self.sums, self.counts))
        return dict(summary.curve(*binned)["runs"][0])

    def estimated_sliding(self, window: int) -> Answer:
        """Later windows' tokens get the loss of a spline over the window's last eighth."""
        first = self.first_window[:, :window]
        sums, counts = self.sums[:, :window] - first, self.counts[:, :window] - 1
        design = basis(np.arange(1, window + 1), 2, 1, window, 1)
        fit = np.linalg.lstsq(design.T * counts.sum(0) @ design, sums.sum(0) @ design, rcond=1e-14)[0]
        settled = design[window * 7 // 8 :].mean(0) @ fit
        nll = (first.sum() + counts.sum() * settled) / self.counts[:, :window].sum()
        return {"sliding": {"ppl": np.exp(nll)}}


def _power_law(*runs: Run) -> Answer:
    """Fitted to four means a doubling, and again without each document. The last run is the longest."""
    from scipy.optimize import curve_fit

    context = np.arange(1.0, runs[-1].sums.shape[1] + 1)
    sums, counts = np.zeros((2, *runs[-1].sums.shape))
    for run in runs:
        sums[:, : run.sums.shape[1]] += run.sums
        counts[:, : run.sums.shape[1]] += run.counts
    quarters = np.arange(4, 8) << np.arange(len(context).bit_length() - 3)[:, None]
    starts = np.append(np.arange(4), quarters)
    levels = (
        whole_then_left_out(np.add.reduceat(each, starts, axis=1))
        for each in (sums, counts, counts * context, counts * context**2)
    )

    def law(points: Array, a: float, b: float, p: float) -> Any:
        mean, variance = points
        return a + b * mean**-p * (1 + p * (p + 1) / 2 * variance)

    fits: list[Array] = []
    for loss, count, total, squares in zip(*levels, strict=True):
        points = np.array([total / count, squares * count / total**2 - 1])
        start = fits[0] if fits else (2, 2, 0.5)
        fits.append(curve_fit(law, points, loss / count, start, count**-0.5, ftol=1e-12)[0])
    errors = jackknife_se(np.array(fits[1:]))
    return {name: {"value": fits[0][i], "se": errors[i]} for i, name in enumerate("abp")}


def _ranking(runs: list[Run]) -> tuple[list[int], list[Answer]]:
    """The order, and how far each is behind the best. Ranks need the standard errors of all pairs' gaps."""
    order = sorted(range(len(runs)), key=lambda i: runs[i].sums.sum())
    tokens, losses = runs[0].counts.sum(1), np.array([runs[i].losses() for i in order])
    gaps = (losses[None] - losses[:, None]).transpose(2, 0, 1)
    errors = jackknife_se((gaps.sum(0) - gaps) / (tokens.sum() - tokens)[:, None, None])
    behind = [{"nats": gaps[:, 0, i].sum() / tokens.sum(), "se": errors[0, i]} for i in range(1, len(runs))]
    return order, [{}, *behind]


class Model:
    """The three runs of a measured split, each read once."""

    def __init__(self, *paths: str) -> None:
        self.dumps = [Windows(path) for path in paths]
        parts = in_parallel(self._sum_document, self.dumps[0].documents)
        self.short, self.long, self.sliding = (Run(*parts[first : first + 3]) for first in (0, 3, 6))
        self.slid, self.beyond, self.fixed, self.fixed_tokens, *self.derived = parts[9:]
        self.tokens = self.short.counts.sum(1)

    def _sum_document(self, doc: int) -> tuple[Any, ...]:
        _, long, sliding = self.dumps
        read = [dump.rows(doc) for dump in self.dumps]
        runs = [part for rows, counts in read for part in (rows.sum(0), counts, rows[0].copy())]
        far, near = long.at_largest(*read[1]), sliding.at_largest(*read[2])
        beyond = by_context(near - far, long.window)[sliding.window :].sum()

        # The fixed tokens lie in the last eighth of both a long window and a stride.
        ends = np.arange(long.window * 7 // 8, long.window).reshape(-1, sliding.stride)
        fixed = (
            np.arange(0, len(far), long.window)[:, None] + ends[:, -sliding.stride // 8 :].ravel()
        ).ravel()
        fixed = fixed[fixed < len(far)]
        row, column = np.divmod(fixed, sliding.stride)
        levels = range(sliding.window // sliding.stride)
        losses = [*(read[2][0][row - i, column + i * sliding.stride].sum() for i in levels), far[fixed].sum()]
        return *runs, near.sum(), beyond, losses, len(fixed), *one_run.window_sums(sliding, *read[2])

    def cells(self) -> list[Answer]:
        losses = self.short.losses(), self.long.losses(), self.slid
        return [{"ppl": np.exp(each.sum() / self.tokens.sum())} for each in losses]

    def gain(self) -> Answer:
        total = self.short.losses() - self.long.losses()
        terms = {"total": total, "early": total - self.beyond, "long_range": self.beyond}
        return {name: ratio(sums, self.tokens) for name, sums in terms.items()}

    def against(self, baseline: "Model") -> list[Answer]:
        """The splits of its short and its long run."""
        model = (baseline.short.sums.sum() - self.short.sums.sum()) / self.tokens.sum()
        own = {name: term["nats"] for name, term in self.gain().items()}
        return [{"total": model, "model": model}, {**own, "total": model + own["total"], "model": model}]

    def windows(self) -> Answer:
        _, long, sliding = self.dumps
        measured = one_run.window_rows(sliding, *self.derived)
        shortest = self.sliding.estimated_sliding(sliding.stride)
        return {"windows": [shortest, *measured, self.long.estimated_sliding(long.window)]}

    def reach(self) -> Answer:
        return {
            "fixed": [ratio(each, self.fixed_tokens, "nll") for each in self.fixed.T],
            "power_law": _power_law(self.short, self.sliding, self.long),
        }


def report(*paths: str) -> Answer:
    models = [Model(*paths[first : first + 3]) for first in range(0, len(paths), 3)]
    order, behind = _ranking([model.short for model in models])
    return {
        "leaderboard": {
            "models": [
                {"cells": models[i].cells(), "behind": gap} for i, gap in zip(order, behind, strict=True)
            ],
            "gains": [models[i].gain() for i in order],
        },
        "rivals": {"runs": [split for model in models for split in model.against(models[0])][1:]},
        "windows": {"models": [model.windows() for model in models]},
        "curve": {"runs": [models[0].short.curve(), *(model.long.curve() for model in models)]},
        "reach": {"models": [model.reach() for model in models]},
        "inputs": inputs(paths),
    }


def _pair_with(baseline: str, path: str, window: int) -> tuple[Run, Answer]:
    first_windows: dict[int, Array] = {}
    pair = Pair(baseline, path, each_candidate=lambda doc, b: first_windows.update({doc: b[:window].copy()}))
    first = np.array([first_windows[doc] for doc in range(len(pair.tokens))], np.float64)
    return Run(pair.sums[1], pair.counts, first), {"total": pair.mean(pair.gains)["nats"]}


def report_of_many(*paths: str) -> Answer:
    """Each model has one run, and all have the same window."""
    window = Windows(paths[0]).window
    runs, gains = zip(*(_pair_with(paths[0], path, window) for path in paths), strict=True)
    featured = runs[:FEATURED]
    return {
        "leaderboard": {"models": [{"behind": gap} for gap in _ranking(list(runs))[1]]},
        "rivals": {"runs": list(gains[1:])},
        "windows": {"models": [{"windows": [run.estimated_sliding(window)]} for run in featured]},
        "curve": {"runs": [run.curve() for run in featured]},
        "ppl": {"runs": [run.ppl() for run in runs]},
        "reach": {"models": [{"power_law": _power_law(run)} for run in featured]},
        "inputs": inputs(paths),
    }

"""numpy on a pair of dumps and a sample of the candidate's windows at the horizon."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .dumps import Windows
from .summary import Answer, Array, bin_starts, jackknife_se, whole_then_left_out
from .two_runs import Pair


class Strata:
    """Doublings of context, with the one below the horizon in quarters."""

    def __init__(self, horizon: int, window: int) -> None:
        self.horizon, self.window = horizon, window
        self.starts = np.union1d(bin_starts(window), np.arange(horizon // 2, horizon, horizon // 8))
        self.count = len(self.starts)
        # Between two of these columns of a sampled window, neither context changes its stratum.
        self.cuts = np.union1d(bin_starts(horizon), np.arange(0, horizon, horizon // 8))

    def of(self, column: Array) -> Array:
        return np.searchsorted(self.starts, column, "right") - 1

    def totals(self, values: Array, first: Array) -> Array:
        """Of windows that start at first: [stratum of the candidate's context, of the sample's]."""
        cell = self.of((first[:, None] + self.cuts) % self.window) * self.count + self.of(self.cuts)
        parts = np.add.reduceat(values, self.cuts, axis=1, dtype=np.float32)
        return np.bincount(cell.ravel(), parts.ravel(), self.count**2).reshape(self.count, -1)


def split(baseline: str, candidate: str, sample: str) -> Answer:
    extra = Windows(sample)
    horizon = extra.window
    strata = Strata(horizon, Windows(candidate).window)
    cells = np.empty((len(extra.documents), 2, strata.count, strata.count))

    def add_sample(doc: int, own: Array) -> None:
        rows, _ = extra.rows(doc)
        first = np.arange(len(rows)) * extra.stride
        gains = rows - sliding_window_view(np.pad(own, (0, horizon)), horizon)[first]
        cells[doc] = strata.totals(gains, first), strata.totals(rows > 0, first)

    pair = Pair(baseline, candidate, each_candidate=add_sample)

    # The two runs differ only where the candidate's context passes the horizon.
    near = strata.of(np.array(horizon))
    gains, scores = whole_then_left_out(cells[:, :, near:, :near]).swapaxes(0, 1)
    counts = whole_then_left_out(pair.counts)
    of_candidate = np.add.reduceat(counts, strata.starts[near:], axis=1)
    by_baseline = counts[:, horizon:].reshape(len(counts), -1, horizon).sum(1)
    of_baseline = np.add.reduceat(by_baseline, strata.starts[:near], axis=1)

    far = gains[:, :, -1] / scores[:, :, -1]
    rest = (gains - far[:, :, None] * scores).sum(1) / scores.sum(1)
    long_range, early = (of_candidate * far).sum(1), (of_baseline * rest).sum(1)
    model = whole_then_left_out(pair.gains.sum(1)) - early - long_range
    means = np.array([model, early, long_range]) / counts.sum(1)
    terms = ({"nats": each[0], "se": jackknife_se(each[1:])} for each in means)
    return pair.answer(**dict(zip(("model", "early", "long_range"), terms, strict=True)))

"""Dumps of simulated models on one text, as .npz tables."""

import numpy as np


def curse(context):
    return 2 / np.minimum(context, 32)


class Text:
    """Documents whose tokens each have a difficulty that all models share."""

    def __init__(self, lengths, seed=0):
        random = np.random.default_rng(seed)
        self.doc = np.repeat(np.arange(len(lengths)), lengths)
        self.pos = np.concatenate([np.arange(1, length + 1) for length in lengths])
        self.difficulty = 1 + random.exponential(2, len(self.pos))
        self.token = random.integers(500, size=len(self.pos))

    def contexts(self, window, stride=None):
        stride = stride or window
        return self.pos - stride * np.maximum(0, -((window - self.pos) // stride))

    def noise(self, seed, size=0.05):
        return np.random.default_rng(seed).normal(0, size, len(self.pos))

    def write(self, path, window, extra=0.0, stride=None, keep=slice(None)):
        """Returns the losses. extra is added to them, and keep selects the rows that are written."""
        context = self.contexts(window, stride)
        loss = self.difficulty + curse(context) + extra
        columns = {"nll": loss, "doc": self.doc, "pos": self.pos, "context": context, "token": self.token}
        path.parent.mkdir(exist_ok=True)
        np.savez(path, **{name: column[keep] for name, column in columns.items()})
        return loss


def jackknife(values, groups):
    """The mean and its standard error, leaving out one group at a time."""
    left = np.array([values[groups != group].mean() for group in np.unique(groups)])
    return values.mean(), np.sqrt((len(left) - 1) * left.var())

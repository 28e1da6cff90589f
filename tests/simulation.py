"""Simulated models, whose loss is a fixed function of a token and its context, and dumps of their scores."""

from dataclasses import dataclass

import numpy as np
from array_dumps import save_hdf5

KNEE = 32  # the context past which a model has only its planted long-range effect


def noise(*keys):
    """Uniform on (-1, 1), and the same for the same keys."""
    bits = np.uint64(0)
    with np.errstate(over="ignore"):
        for key in keys:
            bits = (bits ^ np.asarray(key).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
            bits ^= bits >> np.uint64(29)
        bits = bits * np.uint64(0xBF58476D1CE4E5B9)
    return (bits >> np.uint64(11)) / 2.0**52 - 1


@dataclass(frozen=True)
class Model:
    seed: int = 0
    handicap: float = 0.0
    long_range: float = 0.0  # gained by every token with context past the knee
    text: int = 0

    def loss(self, doc, pos, context):
        difficulty = 2 - 1.5 * np.log((noise(self.text, doc, pos) + 1) / 2) + 0.5 * noise(self.text, doc)
        own = 0.3 * noise(self.seed, doc, pos, 1) + 0.1 * noise(self.seed, doc, pos, context)
        curse = 1.5 * (np.log2(KNEE / np.minimum(context, KNEE)) / np.log2(KNEE)) ** 2
        return difficulty + own + curse + self.handicap - self.long_range * (context > KNEE)


def lengths(count, least=200, most=900, seed=0):
    return np.random.default_rng(seed).integers(least, most, count).tolist()


def places(sizes):
    """The document and position of each token."""
    return np.repeat(np.arange(len(sizes)), sizes), np.concatenate([np.arange(1, size + 1) for size in sizes])


def context_of(pos, window, stride):
    return np.where(pos <= window, pos, pos - stride * np.ceil((pos - window) / stride)).astype(int)


def table_of(model, doc, pos, context):
    return {"doc": doc, "pos": pos, "context": context, "nll": model.loss(doc, pos, context)}


def score(model, sizes, window, stride=None):
    """Each token once, as columns."""
    doc, pos = places(sizes)
    return table_of(model, doc, pos, context_of(pos, window, stride or window))


def score_windows(model, sizes, window, stride=None):
    """All positions of every window, in the window layout."""
    rows = [(doc, start) for doc, size in enumerate(sizes) for start in range(0, size, stride or window)]
    doc, start = np.array(rows).T
    context = np.arange(1, window + 1)
    pos = start[:, None] + context
    nll = np.where(pos <= np.array(sizes)[doc, None], model.loss(doc[:, None], pos, context), np.nan)
    return {"doc": doc, "start": start, "nll": nll}


def sample_windows(model, sizes, window, seed=0):
    """One in nine of the windows at an eighth of their length apart, from a random one in each document."""
    every = score_windows(model, sizes, window, window // 8)
    first = np.random.default_rng(seed).integers(9, size=len(sizes))
    return take(every, every["start"] // (window // 8) % 9 == first[every["doc"]])


def flatten(windows):
    row, cell = np.nonzero(~np.isnan(windows["nll"]))
    pos = windows["start"][row] + cell + 1
    return {"doc": windows["doc"][row], "pos": pos, "context": cell + 1, "nll": windows["nll"][row, cell]}


def take(columns, rows):
    return {name: column[rows] for name, column in columns.items()}


def save(folder, **dumps):
    """Writes NAME.h5 for each dump, and returns the names."""
    for name, columns in dumps.items():
        save_hdf5(folder / f"{name}.h5", columns)
    return [f"{name}.h5" for name in dumps]


def save_csv(path, columns):
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    path.write_text("\n".join([",".join(columns), *(",".join(map(str, row)) for row in rows)]) + "\n")


def save_shards(folder, columns, shard_of):
    """shard_of gives each row's shard, or is a list of each shard's rows."""
    folder.mkdir()
    if not isinstance(shard_of, list):
        shard_of = [shard_of == shard for shard in np.unique(shard_of)]
    for rank, rows in enumerate(shard_of):
        save_hdf5(folder / f"rank{rank}.h5", take(columns, rows))


def curse(context):
    return 2 / np.minimum(context, 32)


class Text:
    """Documents whose tokens each have a difficulty that all models share. A test adds what it plants."""

    def __init__(self, sizes, seed=0):
        random = np.random.default_rng(seed)
        self.doc, self.pos = places(sizes)
        self.difficulty = 1 + random.exponential(2, len(self.pos))
        self.token = random.integers(500, size=len(self.pos))

    def contexts(self, window, stride=None):
        return context_of(self.pos, window, stride or window)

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

"""Dumps of a simulated model whose loss may depend on what a token is and where it last stood."""

import zlib

import h5py
import numpy as np
from simulation import places


class Corpus:
    """Documents, and a model whose loss is a token's difficulty, plus curve(context, token), plus noise.

    A token has the fields doc, pos, length (of its document), id, and back: how far before it the same id
    last stood. The noise is fixed for each model, token and context, so that all of a model's dumps agree.
    """

    def __init__(self, lengths, curve, spread=2.0, noise=0.0, seed=0, model="model"):
        random = np.random.default_rng(seed)
        self.lengths = np.asarray(lengths, int)
        self.firsts = np.cumsum(self.lengths) - self.lengths
        self.curve, self.noise, self.model = curve, noise, model
        doc, pos = places(self.lengths)
        self.difficulty = 1 + spread * random.exponential(1, len(doc))
        ids = random.zipf(1.3, len(doc)) % 500
        back, last = np.full(len(doc), np.inf), {}
        for i, key in enumerate(zip(doc.tolist(), ids.tolist(), strict=True)):
            back[i], last[key] = i - last.get(key, -np.inf), i
        self.tokens = np.rec.fromarrays(
            [doc, pos, self.lengths[doc], ids, back], names="doc,pos,length,id,back"
        )

    def loss(self, index, context):
        wobble = np.sin(index * 12.9898 + context * 78.233 + zlib.crc32(self.model.encode()) % 1000) * 43758.5
        noise = self.noise * 3.4 * (wobble % 1 - 0.5)
        return self.difficulty[index] + self.curve(context, self.tokens[index]) + noise

    def write(self, path, window, stride=None, **metadata):
        """Keeps every position of every window. Returns the scores."""
        starts = [np.arange(0, length, stride or window) for length in self.lengths]
        doc, start = np.repeat(np.arange(len(starts)), list(map(len, starts))), np.concatenate(starts)
        row, cell = np.nonzero(start[:, None] + np.arange(window) < self.lengths[doc, None])
        index = self.firsts[doc[row]] + start[row] + cell
        losses, ids = np.full((len(doc), window), np.nan), np.zeros((len(doc), window), "i4")
        losses[row, cell], ids[row, cell] = self.loss(index, cell + 1), self.tokens.id[index]
        with h5py.File(path, "w") as file:
            file.update(nll=losses, token=ids, doc=doc, start=start)
            file.attrs.update(model=self.model, **metadata)
        columns = [doc[row], start[row] + cell + 1, cell + 1, losses[row, cell]]
        return np.rec.fromarrays(columns, names="doc,pos,context,loss")


def write_table(path, scores, order=slice(None), **columns):
    columns = {name: scores[name] for name in scores.dtype.names} | columns
    with h5py.File(path, "w") as file:
        file.update({name: column[order] for name, column in columns.items()})

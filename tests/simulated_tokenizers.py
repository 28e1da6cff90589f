"""One simulated text under several tokenizers, and models that score it."""

from dataclasses import dataclass

import numpy as np
from simulation import KNEE, context_of, flatten, noise, places

LONGEST = 16  # bytes of a token


@dataclass(frozen=True)
class Tokenizer:
    """Cuts nearly every word from the next, and some words into pieces."""

    seed: int = 0
    pieces: float = 0.05  # the chance of a cut inside a word
    joins: float = 0.05  # the chance of none between two words
    first_id: int = 0

    def ends(self, text, doc, size):
        """Where each token of a document ends, in bytes."""
        byte = np.arange(1, size + 1)
        ends_word = (noise(text, doc, byte, 7) > 0.6) | (byte % LONGEST == 0)
        chance = (noise(self.seed, doc, byte, 8) + 1) / 2
        is_cut = np.where(ends_word, chance >= self.joins, chance < self.pieces)
        return byte[is_cut | (byte == size)]

    def ids(self, doc, ends, sizes):
        """An id always has one length, and another under another tokenizer."""
        word = ((noise(doc, ends) + 1) * 10).astype(int)
        return self.first_id + word * 64 + (sizes + 5 * self.seed) % 64


@dataclass(frozen=True)
class Scorer:
    """A model with its tokenizer, on documents with those numbers of bytes."""

    sizes: tuple
    tokenizer: Tokenizer = Tokenizer()
    seed: int = 0
    handicap: float = 0.0  # nats a byte
    long_range: float = 0.0  # nats a byte, gained with context past the knee
    text: int = 0
    has_bos: bool = True
    most_tokens: int | None = None

    def tokens(self):
        """Every scored token, with the byte that it starts at."""
        parts = []
        for doc, size in enumerate(self.sizes):
            edges = np.concatenate([[0], self.tokenizer.ends(self.text, doc, size)])
            edges = edges[0 if self.has_bos else 1 :]
            edges = edges[: self.most_tokens + 1] if self.most_tokens else edges
            hardness = np.cumsum(0.2 + 3 * ((noise(self.text, doc, np.arange(size + 1)) + 1) / 2) ** 6)
            sizes = np.diff(edges)
            ids = self.tokenizer.ids(doc, edges[1:], sizes)
            parts.append((edges[:-1], sizes, ids, np.diff(hardness[edges])))
        doc, pos = places([len(part[0]) for part in parts])
        start, sizes, ids, difficulty = map(np.concatenate, zip(*parts, strict=True))
        return {
            "doc": doc,
            "pos": pos,
            "start": start,
            "bytes": sizes,
            "token": ids,
            "difficulty": difficulty,
        }

    def loss(self, tokens, context):
        curse = 1.5 * (np.log2(KNEE / np.minimum(context, KNEE)) / np.log2(KNEE)) ** 2
        own = 0.1 * (1 + noise(self.seed, tokens["doc"], tokens["pos"], context))
        rate = self.handicap - self.long_range * (context > KNEE)
        return tokens["difficulty"] + curse + own + rate * tokens["bytes"]

    def table(self, tokens, context):
        kept = {name: tokens[name] for name in ("doc", "pos", "token", "bytes")}
        return kept | {"context": context, "nll": self.loss(tokens, context)}

    def score(self, window, stride=None):
        """Each token once."""
        tokens = self.tokens()
        return self.table(tokens, context_of(tokens["pos"], window, stride or window))

    def score_windows(self, window, stride, one_in=1):
        """All positions of the windows, or of one in so many from a random one in each document."""
        tokens = self.tokens()
        counts = np.bincount(tokens["doc"])
        offsets = np.random.default_rng(0).integers(one_in, size=len(counts))
        rows = [
            (doc, start)
            for doc, count in enumerate(counts)
            for start in range(offsets[doc] * stride, count, one_in * stride)
        ]
        doc, start = np.array(rows).T
        is_scored = start[:, None] + np.arange(window) < counts[doc, None]
        cells = flatten({"doc": doc, "start": start, "nll": np.where(is_scored, 0, np.nan)})
        index = (np.cumsum(counts) - counts)[cells["doc"]] + cells["pos"] - 1
        return self.table({name: column[index] for name, column in tokens.items()}, cells["context"])

"""Dumps of a simulated model whose tokens have text, some of which splits a character."""

import codecs

import h5py
import numpy as np
from simulated_tokens import Corpus

HORIZON, WINDOW = 16, 128
DUMPS = ("base.h5", "long.h5", "short.h5")
# This marks a dump as the scorer's, in which a run of one token is text and not padding.
AS_SCORER = {"bos": "none"}
# By id. Each id from SPLIT on is followed by the rest of its character, whatever was drawn there.
SPELLINGS = [
    b"-",
    b" the",
    b",",
    b"ing",
    b"\n",
    b" 42",
    b"'s",
    b"s",
    "\u201c".encode(),
    " caf\u00e9".encode(),
]
SPLIT = len(SPELLINGS)
SPELLINGS += [b" \xf0\x9f", b"\x99", b"\x82"]
SPELLINGS += [f" word{chr(97 + each % 26)}{chr(97 + each // 26)}".encode() for each in range(SPLIT + 3, 500)]


def escaped(spelling):
    """As a table or a column of spellings has it."""
    text = spelling.decode(errors="surrogateescape")
    is_plain = [" " <= each != "\x7f" and not "\udc80" <= each <= "\udcff" for each in text]
    return "".join(
        each if plain else f"<0x{ord(each) & 0xFF:02X}>" for each, plain in zip(text, is_plain, strict=True)
    )


def add_table(path, spellings):
    lines = "".join(f"{key}\t{escaped(spelling)}\n" for key, spelling in enumerate(spellings))
    with h5py.File(path, "r+") as file:
        file["earlytok_spellings"] = np.frombuffer(lines.encode(), "u1")


class SpelledCase:
    """A baseline, a candidate and its sliding run. Each array has an item for every token."""

    def __init__(self, folder, lengths, spellings=SPELLINGS, stride=1, edit=None):
        def curve(context, token):
            return 3.0 * (token.back > context)

        self.model = Corpus(lengths, curve, noise=0.3)
        self.tokens = tokens = self.model.tokens
        tokens.id[(tokens.id > SPLIT) & (tokens.id <= SPLIT + 2)] = 1
        if edit:
            edit(tokens)
        for i in np.flatnonzero(tokens.id == SPLIT):
            if tokens.id[i] == SPLIT:
                tokens.id[i : i + 3] = SPLIT + np.arange(3) if tokens.pos[i] + 2 <= tokens.length[i] else 1
        other = Corpus(lengths, curve, noise=0.6, model="other")
        other.tokens = tokens
        self.base = other.write(folder / "base.h5", HORIZON, **AS_SCORER)
        self.long = self.model.write(folder / "long.h5", WINDOW, train_length=HORIZON, **AS_SCORER)
        self.model.write(folder / "short.h5", HORIZON, stride, **AS_SCORER)
        add_table(folder / "long.h5", spellings)

        self.spellings = [spellings[each] for each in tokens.id]
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.texts = [decoder.decode(each) for each in self.spellings]
        self.is_far = self.long.context > HORIZON
        self.horizon_context = np.minimum(self.long.context, HORIZON - (HORIZON - tokens.pos) % stride)
        self.horizon_context[~self.is_far] = self.long.context[~self.is_far]
        self.horizon_loss = self.model.loss(np.arange(len(tokens)), self.horizon_context)
        self.gain = self.horizon_loss - self.long.loss

"""Gets per-token losses out of a causal model. Needs the extra earlytok[score]."""

from .running import run
from .single import score
from .sources import read_texts
from .texts import Text

__all__ = ["Text", "read_texts", "run", "score"]

"""Gets per-token losses out of a transformers causal model. Needs the extra earlytok[score]."""

from .job import score
from .texts import Text, read_texts

__all__ = ["Text", "read_texts", "score"]

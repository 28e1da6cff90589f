"""What the dumps in data/ lack, made from the real losses that they have."""

from typing import Any

import earlytok
import numpy as np
from numpy.typing import NDArray

from .texts import Rows

AGREEMENT_MARGIN = 2  # in nats; the models then agree on about 95% of tokens
MERGED_ONE_IN = 4


def add_measures(rows: Rows, reference: NDArray[Any]) -> Rows:
    """The reference is another model's losses on the same tokens at the same contexts.

    Half the squared difference of two losses is the usual one-token estimate of a small KL divergence. The
    entropy is the loss that a calibrated model expects, so the mean of the two losses stands for it.
    """
    difference = rows["nll"] - reference
    agree = (abs(difference) < AGREEMENT_MARGIN).astype(np.float32)
    return rows | {"kl": difference**2 / 2, "agree": agree, "entropy": (rows["nll"] + reference) / 2}


def with_coarser_tokens(rows: Rows, window: int) -> earlytok.Dump:
    """A nonoverlapping run as if its tokenizer joined every fourth token to the one before it."""
    parts = []
    for doc in np.unique(rows["doc"]):
        inside = rows["doc"] == doc
        nll, lengths = rows["nll"][inside], rows["bytes"][inside]
        is_scored = np.isfinite(nll)
        starts = np.flatnonzero(np.arange(1, is_scored.sum() + 1) % MERGED_ONE_IN)
        pos = np.arange(1, len(starts) + 1, dtype=np.int32)
        parts.append(
            {
                "doc": np.full_like(pos, doc),
                "pos": pos,
                "context": (pos - 1) % window + 1,
                "nll": np.add.reduceat(nll[is_scored], starts),
                "bytes": np.add.reduceat(lengths[is_scored], starts, dtype=np.int32),
            }
        )
    columns = {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}
    return earlytok.Dump(columns, window=window, stride=window)

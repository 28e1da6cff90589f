"""From sums by document to the figures that earlytok gives."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Answer = dict[str, Any]


def jackknife_se(replicates: Array) -> Any:
    return np.sqrt((len(replicates) - 1) * replicates.var(axis=0))


def whole_then_left_out(sums: Array) -> Array:
    """The total of the documents' sums, and then that total without each document."""
    return np.concatenate([sums.sum(0, keepdims=True), sums.sum(0) - sums])


def ratio(sums: Array, counts: Array, name: str = "nats") -> Answer:
    """Outside this range earlytok's groups are not the documents, so the peer gives no standard error."""
    answer = {name: sums.sum() / counts.sum()}
    if 5 <= len(sums) <= 1024:
        answer["se"] = jackknife_se((sums.sum() - sums) / (counts.sum() - counts))
    return answer


def bin_starts(window: int) -> Array:
    """The first column of each bin: 1, 2, 3-4, 5-8..."""
    return np.append(0, 1 << np.arange((window - 1).bit_length()))


def curve(sums: Array, counts: Array) -> Answer:
    """The arrays are [document, bin]."""
    tokens, weighted = counts.sum(0), counts / counts.sum(1, keepdims=True)
    normal = np.diag(tokens) - counts.T @ weighted
    effects = np.linalg.lstsq(normal, sums.sum(0) - sums.sum(1) @ weighted, rcond=1e-12)[0]
    within = effects + (sums.sum() - tokens @ effects) / tokens.sum()
    bins = [
        {"tokens": tokens[i], "nll_within": within[i], **ratio(sums[:, i], counts[:, i], "nll")}
        for i in range(len(tokens))
    ]
    return {"runs": [{"bins": bins}]}


def curve_of_groups(doc: Array, bins: Array, sums: Array, counts: Array) -> Answer:
    """From the rows of a GROUP BY document, bin."""
    _, row = np.unique(doc, return_inverse=True)
    tables = np.zeros((2, row.max() + 1, bins.max() + 1))
    tables[:, row, bins] = sums, counts
    return curve(*tables)


def ppl(sums: Array, counts: Array) -> Answer:
    return {"runs": [{"tokens": counts.sum(), **ratio(sums, counts, "nll")}]}

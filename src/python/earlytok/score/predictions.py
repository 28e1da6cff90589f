"""Measures of whole predictions, from logits that come a tile of the vocabulary at a time.

Each tile is reduced to a few numbers a row as soon as it is made. Logits are taken relative to their row's
peak in the tile, so that large ones lose no digits.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch


class Summary(NamedTuple):
    """Of one tile as [row], or of all as [row, tile]."""

    peak: torch.Tensor
    best: torch.Tensor  # the token that has the peak
    total: torch.Tensor  # of the weights, which are the exponentials of the logits below the peak
    moment: torch.Tensor  # the sum of some value of each token, times its weight


class Prediction:
    """One model's softmax, put together from the summaries of its tiles."""

    def __init__(self, summaries: Sequence[Summary]) -> None:
        self._tiles = Summary(*(torch.stack(each, dim=1) for each in zip(*summaries, strict=True)))
        self.peak, best_tile = self._tiles.peak.max(dim=1)
        self.best = self._tiles.best.gather(1, best_tile[:, None])[:, 0]
        self.offsets = self._tiles.peak - self.peak[:, None]
        self.total = (self.offsets.exp() * self._tiles.total).sum(dim=1)

    def mean(self, offsets: torch.Tensor) -> torch.Tensor:
        """The expectation of the value in the moments, once each tile's offset is added to it."""
        moments = self._tiles.moment + offsets * self._tiles.total
        return (self.offsets.exp() * moments).sum(dim=1) / self.total


def measure(
    targets: torch.Tensor,
    tiles: Iterable[torch.Tensor],
    reference_tiles: Iterable[torch.Tensor] | None = None,
) -> torch.Tensor:
    """[row, column], with the columns of measures.COLUMNS. The two models' tiles are cut alike."""
    others = None if reference_tiles is None else iter(reference_tiles)
    summaries, reference_summaries = [], []
    first, target_logits = 0, torch.zeros(())
    for logits in tiles:
        columns = targets.to(logits.device) - first
        chosen = logits.gather(1, columns.clamp(0, logits.shape[1] - 1)[:, None])[:, 0]
        target_logits = torch.where(columns >= 0, chosen, target_logits)
        summary, shifted = _summarise(logits, first, None)
        summaries.append(summary)
        if others is not None:
            reference_summaries.append(_summarise(next(others).to(logits.device), first, shifted)[0])
        first += logits.shape[1]

    own = Prediction(summaries)
    loss = own.total.log() + (own.peak - target_logits)
    entropy = own.total.log() - own.mean(own.offsets)
    found = [loss, entropy, own.best == targets.to(loss.device)]
    if reference_summaries:
        reference = Prediction(reference_summaries)
        divergence = reference.mean(reference.offsets - own.offsets) + (own.total / reference.total).log()
        found += [divergence, own.best == reference.best]
    return torch.stack([each.float() for each in found], dim=1)


def _summarise(logits: torch.Tensor, first: int, less: torch.Tensor | None) -> tuple[Summary, torch.Tensor]:
    """Also gives the logits below their peak. The moment is of those, less another model's if given."""
    peak, best = logits.max(dim=1)
    shifted = logits - peak[:, None]
    weights = shifted.exp()
    total = weights.sum(dim=1)
    # A token that a model rules out has no weight and a logit of -inf, whose product is NaN.
    moment = weights.mul_(shifted if less is None else shifted - less).nansum(dim=1)
    return Summary(peak, best + first, total, moment), shifted

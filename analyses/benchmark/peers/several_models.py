"""numpy on several models, each with the three runs of a measured split."""

import numpy as np

from . import one_run
from .dumps import Windows, in_parallel
from .evidence import inputs, reach
from .summary import Answer, Array, jackknife_se, ratio


def _sums(short: str, long: str, sliding: str) -> list[Array]:
    """For each document: its tokens, each run's losses, and what the long run gains beyond the horizon."""
    dumps = [Windows(path) for path in (short, long, sliding)]
    horizon, window = dumps[0].window, dumps[1].window

    def work(doc: int) -> tuple[float, ...]:
        losses = [dump.losses(doc) for dump in dumps]
        gain = losses[2] - losses[1]
        whole = len(gain) // window * window
        beyond = gain[:whole].reshape(-1, window)[:, horizon:].sum() + gain[whole + horizon :].sum()
        return len(gain), *(each.sum() for each in losses), beyond

    return in_parallel(work, dumps[0].documents)


def _leaderboard(paths: tuple[str, ...]) -> Answer:
    """The table, each model's gain, and the standard errors of all pairs' gaps, which the ranks need."""
    models = [_sums(*paths[first : first + 3]) for first in range(0, len(paths), 3)]
    models.sort(key=lambda sums: sums[1].sum())
    tokens, losses = models[0][0], np.array([sums[1] for sums in models])
    gaps = (losses[None] - losses[:, None]).transpose(2, 0, 1)
    errors = jackknife_se((gaps.sum(0) - gaps) / (tokens.sum() - tokens)[:, None, None])
    ranking, gains = [], []
    for place, (_, short, long, sliding, beyond) in enumerate(models):
        cells = [{"ppl": np.exp(each.sum() / tokens.sum())} for each in (short, long, sliding)]
        behind = {"nats": gaps[:, 0, place].sum() / tokens.sum(), "se": errors[0, place]} if place else {}
        ranking.append({"cells": cells, "behind": behind})
        terms = {"total": short - long, "early": short - long - beyond, "long_range": beyond}
        gains.append({name: ratio(sums, tokens) for name, sums in terms.items()})
    return {"models": ranking, "gains": gains}


def report(*paths: str) -> Answer:
    """As for a report on two runs, the curves and the reach are computed but cannot be checked."""
    for long, sliding in zip(paths[1::3], paths[2::3], strict=True):
        one_run.curve(long)
        reach(sliding)
    return {"leaderboard": _leaderboard(paths), "inputs": inputs(paths)}

"""The table of docs/methods.md: a row for each kind of interval, and a column for each regime."""

import re
from collections import Counter
from collections.abc import Mapping
from math import sqrt

from .trials import Tally

GOAL = 0.93
LEAST_PRINTED = 30
SHARES = r"compare\S* \S+share"
NATS = r"compare\S* \S+nats"

# An interval is of the first kind whose pattern matches the start of its name.
KINDS = {
    "`ppl`": "ppl ",
    "`curve`": "curve ",
    "`windows`, measured": r"windows\S* \S+ measured",
    "`windows`, sampled": r"windows\S* \S+ sampled",
    "`windows`, estimated": r"windows\S* \S+ estimated",
    "`compare`: total": r"compare\S* .terms.total",
    "`compare`: bins": r"compare\S* .bins",
    "`compare`: own gain": r"compare\S* .own_gain.nats",
    "`compare`: long range by window": r"compare\S* .long_range_by_window",
    "`compare`: terms, measured": f"{NATS} measured",
    "`compare`: terms, sampled": f"{NATS} sampled",
    "`compare`: terms, estimated": f"{NATS} estimated",
    "`compare`: shares, measured": f"{SHARES} measured",
    "`compare`: shares, sampled": f"{SHARES} sampled",
    "`compare`: shares, estimated": f"{SHARES} estimated",
    "`gate`: changes": "gate ",
    "`reach`: effective context": "reach .models.effective_context",
    "`reach`: fixed tokens": "reach .models.fixed",
    "`reach`: rises": "reach .models.(rises|break)",
    "`reach`: in-context": "reach .models.in_context.nats",
    "`reach`: in-context, smoothed": "reach .models.in_context.smoothed",
    "`reach`: power law, a and b": "reach .models.power_law.[ab]",
    "`reach`: power law, p": "reach .models.power_law.p",
    "`tokens`: top tail": "tokens .tails.top",
    "`tokens`: other tails": "tokens .tails",
    "`tokens`: quantiles": "tokens .quantiles",
    "`tokens`: subsets and the whole": "tokens .(subsets|long_range)",
}


def kind_of(name: str) -> str:
    for kind, pattern in KINDS.items():
        if re.match(pattern, name):
            return kind
    raise ValueError(f"the table has no row for the interval {name}; add one to KINDS")


def monte_carlo_error(trials: int) -> float:
    return sqrt(0.95 * 0.05 / trials)


def _of_kind(counts: Counter[str], kind: str) -> int:
    return sum(count for name, count in counts.items() if kind_of(name) == kind)


def _coverage(tally: Tally, kind: str) -> str:
    printed = _of_kind(tally.printed, kind)
    if printed < LEAST_PRINTED:
        return "-"
    percent = round(100 - 100 * _of_kind(tally.missed, kind) / printed)
    return f"**{percent}**" if percent < round(100 * GOAL) else str(percent)


def _wrong_shares(tally: Tally) -> str:
    shares = [name for name in tally.sought if re.match(r"compare\S* .terms.\w+.share", name)]
    missed, sought = (sum(counts[name] for name in shares) for counts in (tally.missed, tally.sought))
    return f"{100 * missed / sought:.1f}"


def _false_failures(tally: Tally) -> str:
    has_gate = any(name.startswith("gate ") for name in tally.sought)
    return f"{100 * tally.gate_failures / tally.trials:.1f}" if has_gate else "-"


def table(tallies: Mapping[str, Tally]) -> str:
    """The tallies are by regime, and have one count of trials."""
    columns = tallies.values()
    rows = [
        ["Covered, %", *tallies],
        ["---", *["--:"] * len(tallies)],
        *([kind, *(_coverage(tally, kind) for tally in columns)] for kind in KINDS),
        ["*Wrong shares of the total, % of all trials*", *map(_wrong_shares, columns)],
        ["*False failures of the bin gate, %*", *map(_false_failures, columns)],
    ]
    trials = next(iter(columns)).trials
    caption = (
        f"Each column has {trials} trials, so a cell near 95 has a Monte Carlo standard error of up to "
        f"{100 * monte_carlo_error(trials):.1f} points, and more\nwhere few trials print the interval. "
        f"Bold is under {GOAL:.0%}, and a dash is under {LEAST_PRINTED} intervals."
    )
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", caption])

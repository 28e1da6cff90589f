"""The table of docs/methods.md: a row for each kind of interval, and a column for each regime."""

import re
from collections.abc import Mapping
from math import sqrt

from .trials import Tally

GOAL = 93
LEAST_PRINTED = 30
SPLIT = r"(compare|second)\S*"

# A figure is of the first kind whose pattern matches the start of its name.
KINDS = {
    "`ppl`: bits per byte": r"ppl \S+bits_per_byte",
    "`ppl`: loss": "ppl ",
    "`curve`": "curve ",
    "`curve`: KL": "kl-",
    "`curve`: agreement": "agree-",
    "`curve`: entropy": "entropy-",
    "`windows`, measured": r"windows\S* \S+ measured",
    "`windows`, sampled": r"windows\S* \S+ sampled",
    "`windows`, estimated": r"windows\S* \S+ estimated",
    "`compare`: total": f"{SPLIT} .terms.total",
    "`compare`: bins": f"{SPLIT} .bins",
    "`compare`: own gain": f"{SPLIT} .own_gain",
    "`compare`: long range by window": f"{SPLIT} .long_range_by_window",
    "`compare`: the other order": f"{SPLIT} .other_order",
    "`compare`: terms, measured": rf"{SPLIT} \S+nats measured",
    "`compare`: terms, sampled": rf"{SPLIT} \S+nats sampled",
    "`compare`: terms, estimated": rf"{SPLIT} \S+nats estimated",
    "`compare`: shares, measured": rf"{SPLIT} \S+share measured",
    "`compare`: shares, sampled": rf"{SPLIT} \S+share sampled",
    "`compare`: shares, estimated": rf"{SPLIT} \S+share estimated",
    "`compare`: in bits per byte": "per-byte ",
    "`compare`: two tokenizers": "tokenizers",
    "`compare`: terms, 2 or 3 seeds": r"\w+-seeds \S+nats",
    "`compare`: shares, 2 or 3 seeds": r"\w+-seeds \S+share",
    "`gate`: changes": "gate ",
    "`gate`: KL": r"limits\S* .*kl",
    "`gate`: agreement": r"limits\S* .*agreement",
    "`reach`: effective context": "reach .models.effective_context",
    "`reach`: fixed tokens": "reach .models.fixed",
    "`reach`: sampled curve": "reach-sampled ",
    "`reach`: rises": "reach .models.(rises|break)",
    "`reach`: in-context": "reach .models.in_context.nats",
    "`reach`: in-context, smoothed": "reach .models.in_context.smoothed",
    "`reach`: power law, a and b": "reach .models.power_law.[ab]",
    "`reach`: power law, p": "reach .models.power_law.p",
    "`tokens`: top tail": "tokens .tails.top",
    "`tokens`: other tails": "tokens .tails",
    "`tokens`: quantiles": "tokens .quantiles",
    "`tokens`: subsets and the whole": "tokens .(subsets|long_range)",
    "`tokens`: LongPPL": "longppl ",
    "`report`: checkpoints": "checkpoints ",
    "`report`: ranking, losses": r"ranking\S* .losses",
    "`report`: ranking, paired gaps": r"ranking\S* .gaps",
}


def kind_of(name: str) -> str:
    for kind, pattern in KINDS.items():
        if re.match(pattern, name):
            return kind
    raise ValueError(f"the table has no row for the interval {name}; add one to KINDS")


def monte_carlo_error(trials: int) -> float:
    return sqrt(0.95 * 0.05 / trials)


def coverage_by_figure(tally: Tally) -> dict[str, float]:
    """In percent, for each figure that was printed often enough to tell."""
    counts = tally.printed.items()
    return {name: 100 - 100 * tally.missed[name] / count for name, count in counts if count >= LEAST_PRINTED}


def _coverage(tally: Tally, kind: str) -> str:
    """That of the kind's worst figure."""
    each = [coverage for name, coverage in coverage_by_figure(tally).items() if kind_of(name) == kind]
    if not each:
        return "-"
    return f"**{min(each):.1f}**" if min(each) < GOAL else f"{min(each):.0f}"


def _wrong_shares(tally: Tally) -> str:
    shares = [name for name in tally.sought if re.match(rf"{SPLIT} .terms.\w+.share", name)]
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
        f"Each column has {trials:,} trials, so a cell near 95 has a Monte Carlo standard error of up to "
        f"{100 * monte_carlo_error(trials):.1f} points, and more\nwhere few trials print the interval. "
        f"Bold is under {GOAL}%, and a dash is under {LEAST_PRINTED} intervals."
    )
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", caption])

"""One text through every command that prints an interval, against the same commands on the population."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import earlytok
import numpy as np
from numpy.typing import NDArray

from .intervals import Interval, Place, intervals_in
from .texts import Regime, Run, Text

# Added to the candidate's losses, this leaves a total about as large as its own standard error.
SMALL_TOTAL_HANDICAP = 0.139
GATE_LIMIT = 0.5  # wide enough that no loss has to be lowered to reach it
ROUNDING = 1e-9
ROOM_FOR_A_DOCUMENT = 8192


@dataclass(frozen=True)
class Runs:
    baseline: Run
    candidate: Run
    sliding: Run

    @classmethod
    def load(cls, folder: Path) -> "Runs":
        return cls(*(Run(folder / f"{name}.h5") for name in ("sinusoidal_w64", "alibi_w512", "alibi_w64_s8")))


@dataclass
class Tally:
    """Counts of intervals, each named by its command, path and status, as in "ppl .runs.nll measured"."""

    trials: int
    sought: Counter[str] = field(default_factory=Counter)
    printed: Counter[str] = field(default_factory=Counter)
    missed: Counter[str] = field(default_factory=Counter)
    gate_failures: int = 0

    def add(self, command: str, found: dict[Place, Interval], truths: dict[Place, float]) -> None:
        for place, (_, low, high, status) in found.items():
            if place not in truths or low == high == 0:  # The second is a row compared with itself.
                continue
            name = f"{command} {place[0]} {status}"
            self.sought[name] += 1
            if low is None or high is None:
                continue
            # An effective context names a row by its mean context, which may round either way.
            slack = 1 if "effective_context" in name else ROUNDING
            self.printed[name] += 1
            self.missed[name] += not low - slack <= truths[place] <= high + slack


def truths_in(result: dict[str, Any]) -> dict[Place, float]:
    """The population's values, but for those that are 0 by construction, which no interval can miss."""
    truths = {place: found.value for place, found in intervals_in(result) if found.value is not None}
    for term, figures in result.get("terms", {}).items():
        if term != "total" and figures["nats"] is not None:  # A share has a value even where it is withheld.
            truths[f".terms.{term}.share", ()] = figures["nats"] / result["terms"]["total"]["nats"]
    return {place: value for place, value in truths.items() if abs(value) > ROUNDING}


def rise_to_the_limit(runs: Runs, population: Text) -> NDArray[np.float64]:
    """What, added to the baseline's loss at each context, puts every bin of the gate exactly at its limit."""
    reference, judged = runs.sliding.rows(population), runs.baseline.rows(population)
    nonoverlapping = reference["nll"][reference["start"] % runs.baseline.keys["window"] == 0]
    before, after = (np.nanmean(losses, axis=0, dtype=float) for losses in (nonoverlapping, judged["nll"]))
    return np.asarray(np.log1p(GATE_LIMIT) - (after - before))


def results(
    runs: Runs, text: Text, regime: Regime, rise: NDArray[np.float64], random: np.random.Generator | None
) -> dict[str, earlytok.Result]:
    """Without a generator, commands that sample or estimate get the whole extra run, which is their truth."""
    handicap = SMALL_TOTAL_HANDICAP if regime.has_small_total else 0
    baseline_rows, sliding_rows = runs.baseline.rows(text), runs.sliding.rows(text)
    baseline = runs.baseline.dump(baseline_rows)
    # A sample of two short documents may share no score with the candidate, and then needs its name.
    candidate = runs.candidate.on(text, worse_by=handicap, model="alibi")
    sliding = runs.sliding.dump(sliding_rows, handicap, model="alibi")
    sample = runs.sliding.on(text, random, handicap, model="alibi")
    splits: dict[str, earlytok.Result] = {
        "compare": earlytok.compare(baseline, candidate, sliding),
        "compare-sampled": earlytok.compare(baseline, candidate, sample),
    }
    if regime.has_small_total:
        return splits
    limit = f"{GATE_LIMIT:.0%}"
    return splits | {
        "compare-estimated": earlytok.compare(baseline, candidate) if random else splits["compare"],
        "ppl": earlytok.ppl(candidate),
        "curve": earlytok.curve(candidate),
        "windows": earlytok.windows(sliding),
        "windows-sampled": earlytok.windows(candidate, sample),
        "gate": earlytok.gate(
            runs.sliding.dump(sliding_rows, at=runs.baseline.keys["window"].item()),
            runs.baseline.dump(baseline_rows, rise),
            max_increase=limit,
            max_bin_increase=limit,
        ),
        "reach": earlytok.reach(candidate, sliding),
        "tokens": earlytok.tokens(baseline, candidate, sliding),
    }


def power_law_of(runs: Runs, population: Text) -> dict[Place, float]:
    """A population repeats its sources. As separate documents they would make a slight rise pass for a break,
    and end the fit there, so here the copies of a source lie end to end in one document."""
    sources, dumps = np.array([document[0].source for document in population]), []
    for run in (runs.candidate, runs.sliding):
        rows = run.rows(population)
        places = {"doc": sources[rows["doc"]], "start": rows["start"] + rows["doc"] * ROOM_FOR_A_DOCUMENT}
        order = np.lexsort((places["start"], places["doc"]))
        dumps.append(run.dump({name: column[order] for name, column in (rows | places).items()}))
    truths = truths_in(earlytok.reach(*dumps).to_dict())
    return {place: value for place, value in truths.items() if "power_law" in place[0]}


def fails_a_bin(gate: dict[str, Any]) -> bool:
    return any(check["check"] == "max-bin-increase" and check["status"] == "fail" for check in gate["checks"])


def run_trials(runs: Runs, regime: Regime, count: int) -> Tally:
    rise = rise_to_the_limit(runs, regime.population)
    population = results(runs, regime.population, regime, rise, None)
    truths = {command: truths_in(result.to_dict()) for command, result in population.items()}
    truths["reach"] = truths.get("reach", {}) | power_law_of(runs, regime.population)
    tally, random = Tally(count), np.random.default_rng(0)
    for _ in range(count):
        for command, result in results(runs, regime.draw(random), regime, rise, random).items():
            fields = result.to_dict()
            tally.add(command, dict(intervals_in(fields)), truths[command])
            tally.gate_failures += command == "gate" and fails_a_bin(fields)
    return tally

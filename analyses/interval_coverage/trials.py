"""Texts drawn again and again, each through every command, against the same commands on the population."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from .commands import (
    ON_FIRST_PAIR,
    ON_NOVELS,
    ON_RIVALS,
    ON_SECOND_PAIR,
    SPLITS,
    Fields,
    FirstPair,
    FirstTrial,
    RivalsTrial,
    SecondPair,
    SecondTrial,
    rise_to_the_limit,
)
from .intervals import Interval, Place, intervals_in
from .texts import Regime, Table, Text, regimes, some_documents

ROUNDING = 1e-9
RIVALS = ("alibi_512", "alibi_3072", "rotary_512", "sinusoidal_512", "t5_512")

Trial = TypeVar("Trial")


@dataclass
class Tally:
    """Counts of intervals by figure. A figure is named by its command, its path, its status and any row's
    kind, as in "ppl .runs.nll measured" and "tokens .subsets.mean.nats measured rare"."""

    trials: int
    sought: Counter[str] = field(default_factory=Counter)
    printed: Counter[str] = field(default_factory=Counter)
    missed: Counter[str] = field(default_factory=Counter)
    gate_failures: int = 0

    def add(self, command: str, result: Fields, truths: dict[Place, float]) -> None:
        self.gate_failures += command == "gate" and fails_a_bin(result)
        for place, interval in intervals_in(result):
            is_own_reference = interval.low == interval.high == 0
            if place not in truths or is_own_reference:
                continue
            name = " ".join([command, place.path, interval.status, *place.kinds])
            self.sought[name] += 1
            if interval.low is None and interval.high is None:
                continue
            # An effective context names a row by its mean context, which may round either way.
            slack = 1 if "effective_context" in name else ROUNDING
            self.printed[name] += 1
            self.missed[name] += not holds(interval, truths[place], slack)


def holds(interval: Interval, truth: float, slack: float) -> bool:
    low = -inf if interval.low is None else interval.low
    high = inf if interval.high is None else interval.high
    return low - slack <= truth <= high + slack


def fails_a_bin(gate: Fields) -> bool:
    return any(check["check"] == "max-bin-increase" and check["status"] == "fail" for check in gate["checks"])


def truths_in(result: Fields) -> dict[Place, float]:
    """The population's values, but for those that are fixed by construction, which no interval can miss."""
    truths = {place: found.value for place, found in intervals_in(result) if found.value is not None}
    truths.pop(Place(".terms.total.share"), None)
    terms = result.get("terms", {})
    sizes = {term: figures.get("nats", figures.get("bits_per_byte")) for term, figures in terms.items()}
    for term, size in sizes.items():
        if term != "total" and size is not None:  # A share has a value even where it is withheld.
            truths[Place(f".terms.{term}.share")] = size / sizes["total"]
    return {place: value for place, value in truths.items() if abs(value) > ROUNDING}


@dataclass(frozen=True)
class Part(Generic[Trial]):
    """Some commands on one pair of models, in one regime."""

    regime: Regime
    trial_of: Callable[[Text, np.random.Generator | None], Trial]
    commands: Mapping[str, Callable[[Trial], Fields]]

    def add_to(self, tally: Tally, is_wanted: Callable[[str], object]) -> None:
        """Each trial has its own generator, so a command meets the same texts whichever others are run."""
        chosen = {name: command for name, command in self.commands.items() if is_wanted(name)}
        population = self.trial_of(self.regime.population, None)
        truths = {name: truths_in(command(population)) for name, command in chosen.items()}
        for number in range(tally.trials if chosen else 0):
            random = np.random.default_rng(number)
            trial = self.trial_of(self.regime.draw(random), random)
            for name, command in chosen.items():
                tally.add(name, command(trial), truths[name])


def parts_by_regime(folder: Path) -> dict[str, list[Part[Any]]]:
    first = FirstPair.load(folder)
    second = SecondPair.load(folder / "two_orders", "", horizon=64, window=512)
    novels = SecondPair.load(folder / "novels", "_512_seed0", horizon=512, window=3072)
    second_regimes = regimes(second.baseline.sizes())
    parts: dict[str, list[Part[Any]]] = {}
    for name, regime in regimes(first.baseline.sizes()).items():
        trial_of = partial(FirstTrial, first, regime, rise_to_the_limit(first, regime.population))
        if regime.has_small_total:
            parts[name] = [Part(regime, trial_of, SPLITS)]
        else:
            on_second = Part(second_regimes[name], partial(SecondTrial, second), ON_SECOND_PAIR)
            parts[name] = [Part(regime, trial_of, ON_FIRST_PAIR), on_second]
    regime = some_documents(20, len(novels.baseline.documents), "20 novels")
    rivals = {model: Table(folder / "novels" / f"{model}_seed0_w512.h5", 512, 512) for model in RIVALS}
    parts[regime.name] = [
        Part(regime, partial(SecondTrial, novels), ON_NOVELS),
        Part(regime, partial(RivalsTrial, rivals), ON_RIVALS),
    ]
    return parts


def run_trials(parts: list[Part[Any]], count: int, is_wanted: Callable[[str], object]) -> Tally:
    """is_wanted chooses among the commands, by name."""
    tally = Tally(count)
    for part in parts:
        part.add_to(tally, is_wanted)
    return tally

"""Texts drawn again and again, each through every command, against the same commands on the population."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import TypeVar

import numpy as np

from . import commands
from .commands import Fields, FirstPair, FirstTrial, SecondPair, SecondTrial
from .intervals import Interval, Place, intervals_in
from .texts import Regime, Text, regimes

ROUNDING = 1e-9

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


def add_trials(
    tally: Tally,
    regime: Regime,
    trial_of: Callable[[Text, np.random.Generator | None], Trial],
    chosen: Mapping[str, Callable[[Trial], Fields]],
) -> None:
    """Each trial has its own generator, so a command meets the same texts whichever others are run."""
    population = trial_of(regime.population, None)
    truths = {name: truths_in(command(population)) for name, command in chosen.items()}
    for number in range(tally.trials if chosen else 0):
        random = np.random.default_rng(number)
        trial = trial_of(regime.draw(random), random)
        for name, command in chosen.items():
            tally.add(name, command(trial), truths[name])


class Study:
    """The same regimes on two pairs of models, each with its own text."""

    def __init__(self, folder: Path) -> None:
        self.first, self.second = FirstPair.load(folder), SecondPair.load(folder)
        self.first_regimes = regimes(self.first.baseline.sizes())
        self.second_regimes = regimes(self.second.baseline.sizes())

    def tally(self, regime: str, trials: int, is_wanted: Callable[[str], object]) -> Tally:
        """is_wanted chooses among the commands, by name."""
        tally, first, second = Tally(trials), self.first_regimes[regime], self.second_regimes[regime]
        rise = commands.rise_to_the_limit(self.first, first.population)
        on_first = commands.SPLITS if first.has_small_total else commands.ON_FIRST_PAIR
        on_second = {} if first.has_small_total else commands.ON_SECOND_PAIR
        add_trials(
            tally,
            first,
            lambda text, random: FirstTrial(self.first, first, text, random, rise),
            {name: command for name, command in on_first.items() if is_wanted(name)},
        )
        add_trials(
            tally,
            second,
            lambda text, random: SecondTrial(self.second, text, random),
            {name: command for name, command in on_second.items() if is_wanted(name)},
        )
        return tally

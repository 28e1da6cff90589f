"""Every command that prints an interval, on the dumps of one text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from math import log
from pathlib import Path
from typing import Any

import earlytok
import numpy as np
from numpy.typing import NDArray

from .derived import add_measures, with_coarser_tokens
from .texts import LONGEST_WINDOW, ONE_WINDOW_IN, Excerpt, Regime, Rows, Run, Table, Text

Fields = dict[str, Any]

# Added to the candidate's losses, this leaves a total about as large as its own standard error.
SMALL_TOTAL_HANDICAP = 0.139
GATE_LIMIT = 0.5  # wide enough that no loss has to be lowered to reach it
HORIZON = 64
# A simulated seed moves a model's loss at every context, at the first eighth of the horizon, and beyond the
# horizon, by normal amounts with these deviations. Each then adds about as much error as 20 documents do.
SEED_DEVIATIONS = (0.006, 0.05, 0.003)
SEED_HEADROOM = 0.5  # added to every loss, so that no seed makes one negative


@dataclass(frozen=True)
class FirstPair:
    """A sinusoidal and an ALiBi model, with every position of the second's sliding windows."""

    baseline: Run
    candidate: Run
    sliding: Run

    @classmethod
    def load(cls, folder: Path) -> "FirstPair":
        return cls(*(Run(folder / f"{name}.h5") for name in ("sinusoidal_w64", "alibi_w512", "alibi_w64_s8")))


@dataclass(frozen=True)
class SecondPair:
    """Two such models on another text, each also scored at stride 1."""

    baseline: Table
    candidate: Table
    candidate_short: Table
    candidate_sliding: Table
    baseline_sliding: Table

    @classmethod
    def load(cls, folder: Path, tag: str, horizon: int, window: int) -> "SecondPair":
        """The tag stands between the position method and the protocol in the files' names."""

        def table(method: str, length: int, stride: int) -> Table:
            protocol = f"w{length}" if stride == length else f"w{length}_s{stride}"
            return Table(folder / f"{method}{tag}_{protocol}.h5", length, stride)

        return cls(
            baseline=table("sinusoidal", horizon, horizon),
            candidate=table("alibi", window, window),
            candidate_short=table("alibi", horizon, horizon),
            candidate_sliding=table("alibi", horizon, 1),
            baseline_sliding=table("sinusoidal", horizon, 1),
        )


@dataclass
class FirstTrial:
    """With no generator the text is the population. A command that samples or estimates then gets the whole
    extra run, which is its truth."""

    runs: FirstPair
    regime: Regime
    gate_rise: NDArray[np.float64]
    text: Text
    random: np.random.Generator | None

    @property
    def handicap(self) -> float:
        return SMALL_TOTAL_HANDICAP if self.regime.has_small_total else 0

    @cached_property
    def baseline_rows(self) -> Rows:
        return self.runs.baseline.rows(self.text)

    @cached_property
    def candidate_rows(self) -> Rows:
        return self.runs.candidate.rows(self.text)

    @cached_property
    def sliding_rows(self) -> Rows:
        return self.runs.sliding.rows(self.text)

    @cached_property
    def baseline(self) -> earlytok.Dump:
        return self.runs.baseline.dump(self.baseline_rows)

    @cached_property
    def candidate(self) -> earlytok.Dump:
        # A sample of two short documents may share no score with the candidate, and then needs its name.
        return self.runs.candidate.dump(self.candidate_rows, self.handicap, model="alibi")

    @cached_property
    def sliding(self) -> earlytok.Dump:
        return self.runs.sliding.dump(self.sliding_rows, self.handicap, model="alibi")

    @cached_property
    def sample(self) -> earlytok.Dump:
        return self.runs.sliding.on(self.text, self.random, self.handicap, model="alibi")

    @cached_property
    def coarser_baseline(self) -> earlytok.Dump:
        return with_coarser_tokens(self.baseline_rows, HORIZON)

    @cached_property
    def with_measures(self) -> earlytok.Dump:
        """The baseline, with measures against the candidate in the same windows."""
        reference = self.sliding_rows["nll"][self.sliding_rows["start"] % HORIZON == 0]
        return self.runs.baseline.dump(add_measures(self.baseline_rows, reference))


@dataclass
class SecondTrial:
    """With no generator the text is the population, and the seeds are alike."""

    runs: SecondPair
    text: Text
    random: np.random.Generator | None

    @cached_property
    def scores(self) -> list[tuple[Table, Rows]]:
        """In the order of SecondPair."""
        return [(table, table.rows(self.text)) for table in vars(self.runs).values()]

    @cached_property
    def dumps(self) -> list[earlytok.Dump]:
        return [table.dump(rows) for table, rows in self.scores]

    @cached_property
    def with_measures(self) -> earlytok.Dump:
        """The baseline, with measures against the candidate in the same windows."""
        (table, rows), _, (_, reference), *_ = self.scores
        return table.dump(add_measures(rows, reference["nll"]))

    @cached_property
    def seeds(self) -> list[list[earlytok.Dump]]:
        """For each of three seeds, the dumps that measure a split."""
        baseline, candidate = self.scores[:1], self.scores[1:4]
        return [
            self._retrained("sinusoidal", seed, baseline) + self._retrained("alibi", seed, candidate)
            for seed in range(3)
        ]

    def _retrained(self, model: str, seed: int, scores: list[tuple[Table, Rows]]) -> list[earlytok.Dump]:
        level, early, far = self.random.normal(0, SEED_DEVIATIONS) if self.random else (0, 0, 0)
        context = np.arange(LONGEST_WINDOW + 1)
        moves = SEED_HEADROOM + level + early * (context <= HORIZON // 8) + far * (context > HORIZON)
        keys = {"model": model, "seed": seed, "train_length": HORIZON}
        return [
            table.dump(rows | {"nll": rows["nll"] + moves[rows["context"]]}, **keys) for table, rows in scores
        ]


@dataclass
class RivalsTrial:
    """Several models, by name, in one protocol. With no generator the text is the population."""

    runs: dict[str, Table]
    text: Text
    random: np.random.Generator | None


def rise_to_the_limit(runs: FirstPair, population: Text) -> NDArray[np.float64]:
    """What, added to the baseline's loss at each context, puts every bin of the gate exactly at its limit."""
    reference, judged = runs.sliding.rows(population), runs.baseline.rows(population)
    nonoverlapping = reference["nll"][reference["start"] % HORIZON == 0]
    before, after = (np.nanmean(losses, axis=0, dtype=float) for losses in (nonoverlapping, judged["nll"]))
    return np.asarray(np.log1p(GATE_LIMIT) - (after - before))


def run(command: str, *dumps: earlytok.Dump, **options: Any) -> Fields:
    return dict(getattr(earlytok, command)(*dumps, threads=1, **options).to_dict())


def gate(trial: FirstTrial) -> Fields:
    limit = f"{GATE_LIMIT:.0%}"
    reference = trial.runs.sliding.dump(trial.sliding_rows, at=HORIZON)
    judged = trial.runs.baseline.dump(trial.baseline_rows, trial.gate_rise)
    return run("gate", reference, judged, max_increase=limit, max_bin_increase=limit)


def longppl(trial: FirstTrial) -> Fields:
    """The candidate is its own evaluator."""
    evaluator = (
        trial.runs.candidate.dump(trial.candidate_rows, model="evaluator"),
        trial.runs.sliding.dump(trial.sliding_rows, model="evaluator"),
    )
    found = run("tokens", trial.baseline, trial.candidate, *evaluator)["longppl"]
    return dict(zip(("baseline", "candidate"), found["runs"], strict=True), gain=found["gain"])


def checkpoints(trial: FirstTrial) -> Fields:
    """A series needs three steps, so two that score only a few tokens come before the one that counts."""
    opening = trial.runs.baseline.rows([[Excerpt(0, HORIZON)]])
    steps = [opening, opening, trial.baseline_rows]
    report = run("report", *(trial.runs.baseline.dump(rows, step=step) for step, rows in enumerate(steps, 1)))
    return dict(report["checkpoints"]["runs"][-1])


def sampled_curve(trial: FirstTrial) -> Fields:
    """A whole run gives no sampled curve, so the truth is that of the population sampled at every offset."""
    dumps = trial.candidate, trial.sample
    if not trial.random:
        text = list(trial.text) * ONE_WINDOW_IN
        offsets = np.repeat(np.arange(ONE_WINDOW_IN), len(trial.text)).tolist()
        dumps = trial.runs.candidate.on(text), trial.runs.sliding.dump(trial.runs.sliding.rows(text, offsets))
    (model,) = run("reach", *dumps)["models"]
    is_sampled = model["effective_context"]["status"] == "sampled"
    return {name: model[name] for name in ("effective_context", "fixed") if is_sampled}


def estimated(trial: FirstTrial) -> Fields:
    return run("compare", trial.baseline, trial.candidate, *([] if trial.random else [trial.sliding]))


def curve_of(measure: str, trial: FirstTrial | SecondTrial) -> Fields:
    return run("curve", trial.with_measures, measure=measure)


def gate_on_measures(trial: FirstTrial | SecondTrial) -> Fields:
    """The gate takes only its tokens from the baseline. A check of bins repeats the worst bin's interval,
    and that need not be the population's worst, so the bins are counted in its place."""
    result = run("gate", trial.with_measures, trial.with_measures, max_kl=100, min_agreement="0%")
    return result | {"checks": [check for check in result["checks"] if "-bin-" not in check["check"]]}


def on_measures(pair: str) -> dict[str, Callable[[FirstTrial | SecondTrial], Fields]]:
    curves = {f"{measure}-{pair}": partial(curve_of, measure) for measure in ("kl", "agree", "entropy")}
    return {**curves, f"limits-{pair}": gate_on_measures}


def ranking(dumps: list[earlytok.Dump], is_population: bool) -> Fields:
    """Each model's loss, and the gaps that are printed, which are to whichever model comes first.

    A pair's gap has one name and one sign whichever of the two leads, and the population has every pair's.
    """
    rows = run("report", *dumps)["leaderboard"]["models"]
    losses = {row["name"]: {name: row[name] for name in ("ppl", "low", "high")} for row in rows}
    gaps = {}
    for leader, other in combinations(rows, 2):
        if is_population:
            gap = dict.fromkeys(("nats", "low", "high"), log(other["ppl"] / leader["ppl"]))
        elif leader is rows[0]:
            gap = other["behind"]
        else:
            break
        names = leader["name"], other["name"]
        gaps["/".join(sorted(names))] = gap if names[0] < names[1] else negated(gap)
    return {"losses": losses, "gaps": gaps}


def negated(gap: Fields) -> Fields:
    mirrored = {"nats": gap["nats"], "low": gap["high"], "high": gap["low"]}
    return {name: None if value is None else -value for name, value in mirrored.items()}


SPLITS: dict[str, Callable[[FirstTrial], Fields]] = {
    "compare": lambda trial: run("compare", trial.baseline, trial.candidate, trial.sliding),
    "compare-sampled": lambda trial: run("compare", trial.baseline, trial.candidate, trial.sample),
}
ON_FIRST_PAIR = SPLITS | {
    "compare-estimated": estimated,
    "per-byte": lambda trial: run("compare", trial.baseline, trial.candidate, trial.sliding, per="byte"),
    "ppl": lambda trial: run("ppl", trial.candidate),
    "curve": lambda trial: run("curve", trial.candidate),
    "windows": lambda trial: run("windows", trial.sliding),
    "windows-sampled": lambda trial: run("windows", trial.candidate, trial.sample),
    "gate": gate,
    "reach": lambda trial: run("reach", trial.candidate, trial.sliding),
    "reach-sampled": sampled_curve,
    "tokens": lambda trial: run("tokens", trial.baseline, trial.candidate, trial.sliding),
    "longppl": longppl,
    "checkpoints": checkpoints,
    "tokenizers": lambda trial: run("compare", trial.coarser_baseline, trial.candidate, trial.sliding),
    "tokenizers-sampled": lambda trial: run("compare", trial.coarser_baseline, trial.candidate, trial.sample),
    **on_measures("first"),
}


def across_seeds(trial: SecondTrial, count: int) -> Fields:
    """Only the terms are for all the seeds. The rest of the result is the first seed's."""
    return {"terms": run("compare", *(dump for seed in trial.seeds[:count] for dump in seed))["terms"]}


def ranking_of_pair(trial: SecondTrial) -> Fields:
    """Two models get a leaderboard if the first two runs are one model."""
    baseline, candidate, candidate_short = trial.scores[:3]
    runs = [(candidate_short, "alibi"), (candidate, "alibi"), (baseline, "sinusoidal")]
    return ranking([table.dump(rows, model=model) for (table, rows), model in runs], not trial.random)


def ranking_of_rivals(trial: RivalsTrial) -> Fields:
    dumps = [table.dump(table.rows(trial.text), model=model) for model, table in trial.runs.items()]
    return ranking(dumps, not trial.random)


ON_RIVALS = {"ranking-rivals": ranking_of_rivals}
ON_NOVELS: dict[str, Callable[[SecondTrial], Fields]] = {
    "second": lambda trial: run("compare", *trial.dumps),
    "second-estimated": lambda trial: run("compare", *trial.dumps[: 2 if trial.random else 4]),
    **on_measures("second"),
}
ON_SECOND_PAIR = ON_NOVELS | {
    "two-seeds": lambda trial: across_seeds(trial, 2),
    "three-seeds": lambda trial: across_seeds(trial, 3),
    "ranking-pair": ranking_of_pair,
}

"""How often a sampled term's interval holds the complete run's value, on the demo's models.

Each trial draws documents afresh as well as a sample, so the truth is the complete run on all the documents.
"""

from pathlib import Path

import earlytok
import numpy as np
import pytest
from earlytok.score.windows import sample_protocol
from simulation import KNEE, Model, score, score_windows, take

from analyses.interval_coverage.texts import Run, some_documents

DATA = Path(__file__).resolve().parents[2] / "data"
SINUSOIDAL, LONG, SLIDING = (
    Run(DATA / f"{name}.h5") for name in ("sinusoidal_w64", "alibi_w512", "alibi_w64_s8")
)
TRIALS = 200


def past_the_horizon(rise):
    """A change to the long run's losses, by context."""
    return rise * np.log2(np.maximum(np.arange(1, 513) / 64, 1))


def nonoverlapping_baseline(text, sampler):
    return [SINUSOIDAL.on(text), LONG.on(text), SLIDING.on(text, sampler)]


def sliding_baseline(text, sampler):
    return [SLIDING.on(text, worse_by=0.3), LONG.on(text), SLIDING.on(text, sampler)]


def baseline_beyond_the_horizon(text, sampler):
    baseline = LONG.on(text, worse_by=0.3 + past_the_horizon(0.1))
    return [baseline, LONG.on(text), SLIDING.on(text, sampler), SLIDING.on(text, sampler, worse_by=0.3)]


def collapsing_candidate(text, sampler):
    return [SINUSOIDAL.on(text), LONG.on(text, worse_by=past_the_horizon(1.0)), SLIDING.on(text, sampler)]


@pytest.mark.parametrize(
    "dumps", [nonoverlapping_baseline, sliding_baseline, baseline_beyond_the_horizon, collapsing_candidate]
)
def test_sampled_terms_cover_the_complete_runs(dumps):
    regime, random = some_documents(12, len(LONG.documents)), np.random.default_rng(0)
    truth = earlytok.compare(*dumps(regime.population, None)).terms
    assert {term.status for term in truth.values()} == {"measured"}
    held = {name: [] for name in truth}
    for _ in range(TRIALS):
        for name, term in earlytok.compare(*dumps(regime.draw(random), random)).terms.items():
            if term.status == "sampled":
                held[name].append(term.low <= truth[name].nats <= term.high)
    coverage = {name: np.mean(trials) for name, trials in held.items() if len(trials) == TRIALS}
    print(coverage)
    assert {"model", "long_range"} < coverage.keys()
    # Three standard errors under 95%, for this many trials.
    assert min(coverage.values()) >= 0.9


@pytest.mark.parametrize("horizons_a_window", [3, 6, 9, 18])
@pytest.mark.parametrize("horizons", [9, 18, 21, 54, 90])
def test_the_advised_sample_of_a_lone_document_serves(horizons_a_window, horizons):
    model, sizes = Model(seed=2), [horizons * KNEE]
    runs = score(Model(seed=1), sizes, KNEE), score(model, sizes, horizons_a_window * KNEE)
    baseline, candidate = earlytok.Dump(runs[0]), earlytok.Dump(runs[1], model="new")
    (needed,) = earlytok.compare(baseline, candidate).to_dict()["needed"]
    assert bool(needed["sample_command"]) == (horizons >= 18)
    sliding = score_windows(model, sizes, KNEE, KNEE // 8)
    for name in "abcdefghijklmnopqrstuvwxyz" if needed["sample_command"] else "":
        starts = sample_protocol(KNEE).windows(sizes, [name])["start"]
        sample = earlytok.Dump(take(sliding, np.isin(sliding["start"], starts)), model="new")
        assert earlytok.compare(baseline, candidate, sample).terms["early"].status == "sampled"

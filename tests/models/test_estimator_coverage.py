"""A short run of the estimator's trial, on a small random model in place of GPT-2."""

import earlytok
import pytest
from earlytok.score import Text, score

from analyses.estimator_coverage import trials


def test_trials_measure_what_separate_runs_measure(tiny, tokenizer, chapters, tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "PAIRS", [(16, 64)])
    model = tiny("gpt2")
    texts = [Text(name, chapters[name], "austen") for name in sorted(chapters)[:8]]
    for window, stride in ((64, 16), (16, 2)):
        path = tmp_path / f"{window}.h5"
        score(model, tokenizer, texts, path, window=window, stride=stride, all_positions=True, max_tokens=256)
    results = list(
        trials.trials(trials.AllPositions(tmp_path / "64.h5"), trials.AllPositions(tmp_path / "16.h5"))
    )
    assert {trial.phase for trial in results} == {0, 16, 32, 48}

    dumps = score(model, tokenizer, texts, tmp_path / "run.h5", window=64, horizon=16, max_tokens=256)
    measured, estimated = earlytok.compare(*dumps).terms, earlytok.compare(*dumps[:2]).terms
    for trial in results[:2]:
        assert trial.status == estimated[trial.term].status != "measured"
        assert trial.measured == pytest.approx(measured[trial.term].nats, abs=1e-6)
        assert trial.estimate == pytest.approx(estimated[trial.term].nats, abs=1e-6)

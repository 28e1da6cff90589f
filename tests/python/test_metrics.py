"""Result.metrics()."""

import earlytok as et
import numpy as np
import pytest
from conftest import ROOT

DEMO = [ROOT / "data" / name for name in ("sinusoidal_w64.h5", "alibi_w512.h5", "alibi_w64_s8.h5")]
LOSSES = np.random.default_rng(0).exponential(2, (60, 48))


def test_a_reports_figures_are_the_candidates_at_the_horizon():
    metrics = et.report(*DEMO).metrics()
    assert {type(value) for value in metrics.values()} == {float}
    split = et.compare(*DEMO)
    assert split.metrics().items() <= metrics.items()
    assert (metrics["early"], metrics["early_low"]) == (split.terms.early.nats, split.terms.early.low)
    assert et.ppl(DEMO[1]).metrics().items() <= metrics.items()
    assert metrics["curse"] == et.windows(*DEMO[1:]).metrics()["curse_64"]
    curve = et.curve(DEMO[1], bins=[8, 32, 64]).metrics()
    assert (metrics["early_loss"], metrics["late_loss"]) == pytest.approx(
        (curve["loss_1_8"], curve["loss_33_64"])
    )


def test_early_and_late_loss_need_bins_that_end_where_they_do():
    dump = et.Dump(nll=LOSSES, doc=np.arange(60) // 6)
    assert not {"early_loss", "late_loss", "bits_per_byte"} & et.report(dump).metrics().keys()
    metrics = et.report(dump, bins=6).metrics()
    assert metrics["early_loss"] == pytest.approx(LOSSES[:, :6].mean())
    assert metrics["late_loss"] == pytest.approx(LOSSES[:, 24:].mean())


def test_only_several_runs_are_named():
    assert list(et.ppl(DEMO[0]).metrics()) == ["loss", "ppl", "bits_per_byte"]
    assert et.ppl(*DEMO[:2]).metrics()["alibi_w512/ppl"] == et.ppl(DEMO[1]).runs[0].ppl
    with pytest.raises(et.InputError, match="slopes has no metrics"):
        et.slopes(heads=8).metrics()

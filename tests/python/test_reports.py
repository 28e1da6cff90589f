"""reports/ and the README's headline are what the studies make of data/. `make reports` rewrites them."""

import math
import shutil

import earlytok
import h5py
import numpy as np
import pytest

from analyses.position_methods.claims import Claim, read_claims
from analyses.position_methods.dumps import NOVELS
from analyses.publishing.page import Page
from analyses.publishing.verdicts import Interval, above, overall
from tests.freshness import first_difference
from tests.studies import ROOT, read_page, read_table, study

REPORTS = ROOT / "reports"
STUDIES = sorted(page.parent.name for page in REPORTS.glob("*/README.md"))


@pytest.mark.parametrize("name", STUDIES)
def test_a_committed_report_is_current(name, tmp_path):
    study(name, "--output", tmp_path)
    assert first_difference(read_page(tmp_path), read_page(REPORTS / name)) is None, "run `make reports`"
    for table in tmp_path.glob("*.csv"):
        assert first_difference(table.read_text(), (REPORTS / name / table.name).read_text()) is None


def test_the_readmes_headline_is_current(tmp_path):
    kept = (ROOT / "README.md").read_text()
    (tmp_path / "README.md").write_text(kept.replace("early-token avoidance**", "stale"))
    study("headline", tmp_path / "README.md")
    assert first_difference((tmp_path / "README.md").read_text(), kept) is None, "run `make reports`"


def test_data_stays_small():
    assert sum(path.stat().st_size for path in (ROOT / "data").rglob("*.*")) < 30e6


def test_the_stored_dumps_are_those_that_the_paper_preset_makes():
    stored = {path.name for path in NOVELS.folder.glob("*.h5")}
    assert stored == {run.file_name for run in NOVELS.recipe.runs()}


def test_storing_changes_only_the_last_bits_of_the_losses(tmp_path):
    original = shutil.copy(ROOT / "data" / "alibi_w512.h5", tmp_path)
    assert "would replace its original" in study("storing", original, tmp_path, status=2)
    study("storing", original, tmp_path / "stored")
    stored = tmp_path / "stored" / "alibi_w512.h5"
    with h5py.File(original) as before, h5py.File(stored) as after:
        np.testing.assert_allclose(after["nll"], before["nll"], rtol=2**-8)
    pair = earlytok.compare(original, stored)
    assert (pair.tokens, pair.documents) == (192_323, 40)
    assert abs(pair.terms.total.nats) < 5e-5
    assert stored.stat().st_size < 0.6 * (tmp_path / "alibi_w512.h5").stat().st_size


def test_paper_tables_agrees_with_arithmetic_on_the_published_figures():
    rows = {tuple(row.values())[:3]: row for row in read_table(REPORTS / "paper_tables" / "splits.csv")}
    row = rows["sinusoidal-512", "alibi-512", "3072"]
    assert float(row["total"]) == pytest.approx(math.log(20.05 / 18.40), abs=1e-6)
    assert float(row["early"]) == pytest.approx(5 / 6 * math.log(19.73 / 17.98), abs=1e-6)
    assert float(row["stride_1_surviving"]) == pytest.approx(math.log(18.35 / 18.3), abs=1e-6)


def test_the_edge_lost_is_the_difference_of_the_edges():
    def edge(stride):
        runs = earlytok.ppl(*(NOVELS.path(method, 512, stride) for method in ("sinusoidal", "alibi"))).runs
        return math.log(runs[0].ppl / runs[1].ppl)

    claims = read_claims(REPORTS / "position_methods" / "claims.csv")
    lost = next(claim for claim in claims if claim.statement.startswith("Early tokens give"))
    assert lost.value == pytest.approx(edge(512) - edge(1), abs=1e-6)
    assert lost.low < lost.value < lost.high


def test_the_seed_spread_is_pooled_within_methods():
    seeds = [earlytok.ppl(*NOVELS.seeds(method, 512)).runs for method in ("sinusoidal", "alibi")]
    losses = np.log([[run.ppl for run in runs] for runs in seeds])
    residuals = losses - losses.mean(axis=1, keepdims=True)
    assert NOVELS.seed_spread == pytest.approx((math.sqrt((residuals**2).sum() / 4), 4))


def test_seed_noise_alone_gets_a_verdict_one_time_in_twenty():
    """With no noise from the text, which is the hardest case."""
    random, trials = np.random.default_rng(0), 2000
    gains = random.normal(size=trials) - random.normal(size=trials)
    deviations = np.sqrt(random.normal(size=(trials, 2, 3)).var(axis=2, ddof=1).mean(axis=1))
    verdicts = [
        Claim("", "", 1, gain, gain, gain, 0.0, deviation, 4).verdict
        for gain, deviation in zip(gains, deviations, strict=True)
    ]
    assert verdicts.count("inconclusive") / trials == pytest.approx(0.95, abs=0.015)


def test_a_finding_that_no_longer_holds_is_not_printed():
    page = Page()
    page.finding(True, "It holds.")
    with pytest.raises(ValueError, match="no longer support this: It fails"):
        page.finding(False, "It fails.")
    assert str(page) == "It holds.\n"


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.1, 0.2, "supported"),
        (-0.2, -0.1, "contradicted"),
        (-0.1, 0.2, "inconclusive"),
        (math.nan, math.nan, "inconclusive"),
    ],
)
def test_a_verdict_needs_the_whole_interval(low, high, verdict):
    assert above(Interval((low + high) / 2, low, high)) == verdict


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ("supported supported", "supported"),
        ("supported inconclusive", "partly supported"),
        ("inconclusive contradicted", "partly contradicted"),
        ("supported contradicted inconclusive", "mixed"),
        ("inconclusive", "inconclusive"),
    ],
)
def test_a_claim_takes_the_verdict_of_all_its_tests(verdicts, expected):
    assert overall(verdicts.split()) == expected

"""reports/demo is what the command makes of data/ today. `make demo-report` rewrites it."""

from pathlib import Path

import pytest

from tests.freshness import DEMO_DUMPS, first_difference

ROOT = Path(__file__).resolve().parents[2]
COMMITTED = ROOT / "reports" / "demo"


def report_files(folder):
    # The hidden list of files holds checksums of their exact bytes.
    return {path.name: path.read_text(encoding="utf-8") for path in folder.glob("[!.]*")}


def test_the_committed_report_is_current(earlytok, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    (tmp_path / "reports").mkdir()
    earlytok.run("report", *DEMO_DUMPS, "-o", "reports/demo")
    made, kept = report_files(tmp_path / "reports" / "demo"), report_files(COMMITTED)
    assert sorted(made) == sorted(kept), "run `make demo-report`"
    for name in made:
        assert first_difference(made[name], kept[name]) is None, f"{name} is stale: run `make demo-report`"


@pytest.mark.parametrize(
    ("made", "is_same"),
    [
        ("gain 0.1472 over 40", True),
        ("gain 0.1473 over 40", True),
        ("gain 0.1474 over 40", False),
        ("gain -0.1472 over 40", False),
        ("gain 0.1472 over 41", False),
        ("loss 0.1472 over 40", False),
    ],
)
def test_only_a_last_digit_may_differ(made, is_same):
    assert (first_difference(made, "gain 0.1472 over 40") is None) == is_same

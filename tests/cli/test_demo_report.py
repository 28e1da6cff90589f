"""reports/demo is what the command makes of data/ today. `make demo-report` rewrites it."""

import re
from decimal import Decimal
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMITTED = ROOT / "reports" / "demo"
DUMPS = ("data/sinusoidal_w64.h5", "data/alibi_w512.h5", "data/alibi_w64_s8.h5")
FRACTION = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")


def is_close(made, kept):
    """Maths libraries differ in the last bits, which fits magnify and rounding can carry upward."""
    last_digit = 10.0 ** max(Decimal(each).as_tuple().exponent for each in (made, kept))
    return float(made) == pytest.approx(float(kept), rel=1e-5, abs=max(1e-9, 1.01 * last_digit))


def first_difference(made, kept):
    """Splitting leaves fractions at the odd places, and the text between them at the even ones."""
    pieces = zip(FRACTION.split(made), FRACTION.split(kept), strict=True)
    for place, (new, old) in enumerate(pieces):
        if new != old and not (place % 2 and is_close(new, old)):
            return new, old
    return None


def report_files(folder):
    # The hidden list of files holds checksums of their exact bytes.
    return {path.name: path.read_text(encoding="utf-8") for path in folder.glob("[!.]*")}


def test_the_committed_report_is_current(earlytok, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    (tmp_path / "reports").mkdir()
    earlytok.run("report", *DUMPS, "-o", "reports/demo")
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

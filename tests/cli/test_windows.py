"""What windows lists and draws. test_twins.py checks its measured and estimated figures."""

import re

import h5py
import pytest
from simulation import Model, lengths, save, score_windows

MODEL = Model(seed=2, long_range=0.05)


def rows(earlytok, *dumps):
    (model,) = earlytok.json("windows", *dumps)["models"]
    return {row["window"]: row for row in model["windows"]}


def test_coarse_strides_are_marked_and_kept_off_the_sliding_line(earlytok):
    save(earlytok.folder, a=score_windows(MODEL, lengths(9), 64, 8))
    coarse = {window: row["sliding"]["coarse"] for window, row in rows(earlytok, "a.h5").items()}
    assert coarse == {8: False, 16: True, 32: True, 64: False}
    page = earlytok.run("report", "a.h5", "--format=html").stdout
    for window, is_coarse in coarse.items():
        assert (f"<title>a, coarse stride, {window}:" in page) == is_coarse
        assert (f"<title>a, sliding, {window}:" in page) != is_coarse
    figure = page[page.index('aria-label="Perplexity by window length"') :]
    sliding_line = re.search(r'<path d="([^"]*)"[^>]*stroke-dasharray', figure)[1]
    assert (sliding_line.count("M"), sliding_line.count("L")) == (2, 0)
    assert sliding_line.count("h") == 2  # Each has a dashed stub, which a coarse point lacks.
    assert "at the coarse stride 8" in earlytok.json("windows", "a.h5,at=32", "a.h5,at=32/8")["verdict"]


@pytest.mark.parametrize("converts", [False, True])
def test_a_row_carries_the_window_asked_for(earlytok, converts):
    """The scorer makes rows no wider than the longest document."""
    narrow = score_windows(MODEL, [100, 90, 70], 100)
    dumps = save(earlytok.folder, a=narrow, b=narrow)
    for name, window in zip(dumps, (256, 512), strict=True):
        with h5py.File(earlytok.folder / name, "a") as file:
            file.attrs.update(window=window, stride=window)
    if converts:
        earlytok.run("convert", "b.h5", "-o", "c.h5")
        dumps[1] = "c.h5"
    found = rows(earlytok, *dumps)
    assert {window: row["sliding"]["status"] for window, row in found.items()} == {
        256: "untested",
        512: "untested",
    }

"""The finding for a model that needs a BOS and gets one only in each document's first window."""

import h5py
import pytest
from conftest import ROOT
from simulation import Text

TEXT = Text([1500] * 12)


def notes_a_missing_bos(earlytok, *line):
    return any("BOS in every window" in finding for finding in earlytok.json(*line)["findings"])


@pytest.mark.parametrize(
    ("text", "window", "stride", "gap"),
    [
        (TEXT, 64, 64, 1),
        (TEXT, 256, 256, 0.7),
        (TEXT, 256, 1, 0.7),
        (TEXT, 255, 128, 0.7),
        (Text([20_000]), 1024, 1024, 1),
        (Text([60_000]), 8192, 8192, 0.5),
    ],
)
def test_later_windows_with_no_bos_are_noted(earlytok, text, window, stride, gap):
    easy_start = -0.9 * (text.pos <= 8)
    text.write(earlytok.folder / "bad.npz", window, easy_start + gap * (text.pos > window), stride)
    text.write(earlytok.folder / "good.npz", window, easy_start, stride)
    assert notes_a_missing_bos(earlytok, "check", "bad.npz")
    assert not notes_a_missing_bos(earlytok, "check", "good.npz")


@pytest.mark.parametrize(
    "line", ["ppl bad.npz", "curve bad.npz", "windows bad.npz", "compare good.npz bad.npz"]
)
def test_other_commands_note_it_too(earlytok, line):
    TEXT.write(earlytok.folder / "bad.npz", 256, 1.0 * (TEXT.pos > 256))
    TEXT.write(earlytok.folder / "good.npz", 256)
    assert notes_a_missing_bos(earlytok, *line.split())


def test_text_that_grows_harder_by_degrees_is_not_taken_for_it(earlytok):
    TEXT.write(earlytok.folder / "a.npz", 128, TEXT.pos / 500)
    assert not notes_a_missing_bos(earlytok, "check", "a.npz")


@pytest.mark.parametrize("name", ["sinusoidal_w64.h5", "alibi_w512.h5", "alibi_w64_s8.h5"])
def test_real_documents_with_easy_openings(earlytok, name):
    assert earlytok.json("check", ROOT / "data" / name)["findings"] == []
    with h5py.File(ROOT / "data" / name) as real, h5py.File(earlytok.folder / "bad.h5", "w") as bad:
        bad.update(
            nll=real["nll"][:] + (real["start"][:][:, None] > 0), doc=real["doc"][:], start=real["start"][:]
        )
    assert notes_a_missing_bos(earlytok, "check", "bad.h5")

"""The study's one call of `earlytok run`, and the names of the dumps that it leaves."""

from pathlib import Path

import earlytok
from earlytok.score.windows import Protocol

from analyses.publishing.command import DATA
from analyses.texts import long_documents

MODEL, LENGTH = "EleutherAI/pythia-70m", 2048
LABELS = {"plain": "plain", "linear": "linear", "yarn": "YaRN", "dynamic": "dynamic"}
DOCUMENTS_A_DOMAIN = 6
# Enough characters to fill the long window in either domain.
LEAST_CHARACTERS = 21_000
STORED = DATA / "pythia"


def make_dumps(folder: Path) -> Path:
    """Goes on from where an earlier call stopped, and returns the folder of the dumps."""
    for name, text in long_documents(DOCUMENTS_A_DOMAIN, LEAST_CHARACTERS).items():
        path = folder / "texts" / f"{name}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    models = [f"{MODEL},name={kind}" + ("" if kind == "plain" else f",rope={kind}:2") for kind in LABELS]
    windows = [LENGTH, 2 * LENGTH]
    earlytok.run(
        *models, text=folder / "texts", max_tokens=2 * LENGTH, windows=windows, exact=True, output=folder
    )
    return folder / "dumps"


def dump(folder: Path, model: str, window: int, stride: int | None = None) -> Path:
    return folder / f"{model}_{Protocol(window, stride or window).label}.h5"


def in_long_windows(kind: str) -> str:
    """Dynamic scaling takes other frequencies in a long window, and is another model there."""
    return f"{kind}@{2 * LENGTH}" if kind == "dynamic" else kind

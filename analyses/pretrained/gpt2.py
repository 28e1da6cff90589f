"""GPT-2's two dumps. The long one keeps all positions, so it also holds runs in shorter windows."""

from pathlib import Path

import earlytok
from earlytok.score.windows import Protocol, sample_protocol

from analyses.publishing.command import DATA

MODEL = "openai-community/gpt2"
DOCUMENTS_A_DOMAIN = 12
HORIZON = 128
LONG = Protocol(1024, HORIZON, all_positions=True)
SAMPLE = sample_protocol(HORIZON)
STORED = DATA / "gpt2"


def dump(folder: Path, protocol: Protocol) -> Path:
    return folder / f"gpt2_{protocol.label}.h5"


def runs(folder: Path, window: int) -> list[earlytok.Dump]:
    """Nonoverlapping runs at the horizon and at this window, and the sample that splits their gain."""
    long = dump(folder, LONG)
    pair = (
        earlytok.Dump(long, at=each, name=f"GPT-2 at {each}", model="GPT-2") for each in (HORIZON, window)
    )
    return [*pair, earlytok.Dump(dump(folder, SAMPLE), model="GPT-2")]


def split(folder: Path = STORED, window: int = LONG.window) -> earlytok.CompareResult:
    return earlytok.compare(*runs(folder, window))

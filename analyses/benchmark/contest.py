"""A job's commands at one size, and the check that their answers agree."""

import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .arrow_program import write_arrow_program
from .inputs import Input
from .jobs import ROOT, Job
from .peers import THREADS

Command = Sequence[str | Path]

EARLYTOK = os.environ.get("EARLYTOK", str(ROOT / "build" / "earlytok"))
IN_PYTHON = "import earlytok, sys; print(earlytok.{}(*sys.argv[1:], threads={}).render('json'))"
# The numpy peers sum a document's float32 losses in float32.
RELATIVE, ABSOLUTE = 1e-5, 2e-6


def environment() -> dict[str, str]:
    """Settings that would hold a peer back are dropped. The numpy peers bring their own threads."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)
    return {**kept, "POLARS_MAX_THREADS": str(THREADS), "OPENBLAS_NUM_THREADS": "1"}


def run(command: Command) -> str:
    done = subprocess.run(command, cwd=ROOT, env=environment(), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))[:500]} failed:\n{done.stderr}")
    return done.stdout


def disagreements(ours: Any, theirs: Any, place: str = "") -> Iterator[str]:
    """Where a peer's figures, which are some of earlytok's, differ from them."""
    if isinstance(theirs, dict):
        for key, value in theirs.items():
            yield from disagreements(ours[key], value, f"{place}.{key}")
    elif isinstance(theirs, list) and len(theirs) <= len(ours):
        for i, value in enumerate(theirs):
            yield from disagreements(ours[i], value, f"{place}[{i}]")
    elif ours != theirs and not (
        isinstance(ours, float)
        and isinstance(theirs, float)
        and math.isclose(ours, theirs, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    ):
        yield f"{place} is {ours} against {theirs}"


class Contest:
    """Making one writes the inputs that the folder lacks."""

    def __init__(self, job: Job, folder: Path, scale: float) -> None:
        self.job = job
        self.paths = [each.make(folder, scale) if isinstance(each, Input) else each for each in job.inputs]
        self.output = folder / job.output if job.output else None

    def files(self) -> list[Path]:
        return [file for path in self.paths for file in (path.iterdir() if path.is_dir() else [path])]

    def earlytok(self) -> Command:
        keys = (each.keys if isinstance(each, Input) else "" for each in self.job.inputs)
        dumps = [f"{path}{own}" for path, own in zip(self.paths, keys, strict=True)]
        if self.job.in_python:
            return [sys.executable, "-c", IN_PYTHON.format(self.job.command, THREADS), *dumps]
        result = ["-o", self.output] if self.output else ["--format=json"]
        return [
            *self._setting(),
            EARLYTOK,
            *self.job.command.split(),
            f"--threads={THREADS}",
            *result,
            *dumps,
        ]

    def _setting(self) -> Command:
        """Parquet needs a program of the Python package."""
        if not any(path.suffix == ".parquet" for path in self.paths):
            return []
        folder = self.paths[0].parent
        write_arrow_program(folder, Path(EARLYTOK))
        return ["env", f"PATH={folder}"]

    def peer(self, name: str) -> Command:
        return [sys.executable, "-m", f"{__package__}.peers", name, *self.paths, *filter(None, [self.output])]

    def answer(self, printed: str) -> Any:
        """Takes away the file that a command wrote, so that the next starts as this one did."""
        if not self.output:
            return json.loads(printed)
        (written,) = json.loads(
            run([EARLYTOK, "ppl", "--format=json", f"{self.output}{self.job.output_keys}"])
        )["runs"]
        self.output.unlink()
        return {key: written[key] for key in ("tokens", "documents", "nll", "se", "window")}

    def check(self, ours: Any, theirs: Any, peer: str) -> None:
        if found := list(disagreements(ours, theirs)):
            raise RuntimeError(f"{self.job.name}: earlytok and {peer} disagree: {'; '.join(found[:5])}")

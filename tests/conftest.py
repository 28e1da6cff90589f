"""Runs the built command as a user would."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


class Command:
    """The earlytok command, run in one test's folder."""

    binary = Path(os.environ.get("EARLYTOK", ROOT / "build" / "earlytok")).resolve()

    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments, status=0, **options):
        options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
        command = [self.binary, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=300, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout)

    def refusal(self, *arguments, **options):
        """The message of a run that must stop on bad input."""
        done = self.run(*arguments, status=2, **options)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture
def earlytok(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def arrow_program(tmp_path_factory, monkeypatch):
    """Puts earlytok-arrow on PATH, as pip would."""
    if os.environ.get("EARLYTOK_SANITIZED"):
        pytest.skip("Python cannot load a sanitised library; tests/unit/arrow.c covers the C side")
    from analyses.benchmark.arrow_program import write_arrow_program

    folder = tmp_path_factory.mktemp("bin")
    write_arrow_program(folder, Command.binary)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

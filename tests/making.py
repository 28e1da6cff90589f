"""Running make, and the main job of an installed command."""

import json
import os
import subprocess

import pytest
from conftest import ROOT, Command
from example_dumps import MAIN_JOB, MODEL_GAIN, write_examples

BUILD = os.path.relpath(Command.binary.parent, ROOT)


def output_of(*command, cwd=None, **variables):
    """The standard output of a command that must succeed, away from any make that is running the tests."""
    inherited = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MAKELEVEL")}
    environment = inherited | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(*goals):
    return output_of("make", f"BUILD={BUILD}", *goals, cwd=ROOT)


def check_main_job(binary, folder):
    write_examples(folder)
    model = json.loads(output_of(binary, *MAIN_JOB, "--format=json", cwd=folder))["terms"]["model"]
    assert (model["status"], model["nats"]) == ("measured", pytest.approx(MODEL_GAIN, abs=1e-6))
    output_of(binary, "report", *MAIN_JOB[1:], "-o", "report", cwd=folder)
    assert "early-token" in (folder / "report" / "report.md").read_text()

"""Runs the commands of the manual as its tables write them, on a clone of the last commit."""

import json
import os
import re
import sys

import pandas as pd
import pytest
from conftest import ROOT
from example_dumps import MAIN_JOB, MODEL_GAIN
from making import check_main_job, output_of

# The tests' own settings, which a user does not have.
UNSET = dict.fromkeys(["PYTHONPATH", "EARLYTOK_LIBRARY"], "")


def documented(words, page="install.md"):
    """The one command in the page's tables that holds these words."""
    commands = re.findall(r"\| `([^`]+)` \|$", (ROOT / "docs" / page).read_text(), re.MULTILINE)
    (command,) = [command for command in commands if words in command]
    return command


def clone(folder):
    output_of("git", "clone", "--depth=1", ROOT.as_uri(), folder)
    return folder


def shell(command, cwd, **variables):
    return output_of("sh", "-c", command, cwd=cwd, BUILD="build", **UNSET | variables)


def new_environment(folder):
    environment = folder / "new [venv]"
    output_of(sys.executable, "-m", "venv", environment)
    return environment


def pip(command, source, environment, **variables):
    shell(command, source, PATH=f"{environment}/bin:{os.environ['PATH']}", **variables)


def mean_loss(binary, dump, **variables):
    printed = output_of(binary, "ppl", dump, "--format=json", **UNSET | variables)
    return json.loads(printed)["runs"][0]["nll"]


def check_comparison(python, folder):
    """Runs the main job through the Python package, on the examples in the folder."""
    script = f"import earlytok; print(earlytok.compare(*{MAIN_JOB[1:]}).terms.model.nats)"
    gain = output_of(python, "-c", script, cwd=folder, **UNSET)
    assert float(gain) == pytest.approx(MODEL_GAIN, abs=1e-6)


def check_parquet(binary, folder):
    """The command hands Parquet over to the Python package."""
    pd.DataFrame({"nll": [1.0, 2, 6]}).to_parquet(folder / "run.parquet")
    assert mean_loss(binary, folder / "run.parquet") == 3


def check_python_package(environment, folder):
    tools = environment / "bin"
    assert (tools / "earlytok").read_bytes().startswith(b"\x7fELF")
    check_main_job(tools / "earlytok", folder)
    check_comparison(tools / "python", folder)
    check_parquet(tools / "earlytok", folder)
    assert "--horizon" in output_of(tools / "earlytok-score", "--help", **UNSET)
    for command, option in (("run", "--windows"), ("score", "--sample")):
        assert option in output_of(tools / "earlytok", command, "--help", **UNSET)

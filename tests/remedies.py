"""Follows a remedy that names a key, an option or a command, as it is printed.

Each case has a faulty input, the words of the remedy, and a number that numpy finds from the same scores.
The cases are in tests/cli/test_remedies_*.py. Remedies that need more of a setting are followed beside their
subject, as in test_responses.py.
"""

import json
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field

import numpy as np
import pytest
from array_dumps import losses
from pytest import approx
from simulation import Model, places, save, score, score_windows

ROWS = losses(3, 8).astype(float)
FLAT = ROWS.ravel()
DOC, POS = places([8] * 3)
ALONG = np.arange(1, len(FLAT) + 1)

BASELINE, CANDIDATE, SIZES = Model(1), Model(2, handicap=-0.1, long_range=0.05), [256] * 6
RUNS = {
    "base": score(BASELINE, SIZES, 32),
    "cand": score(CANDIDATE, SIZES, 128),
    "long": score(CANDIDATE, SIZES, 256),
    "slide": score_windows(CANDIDATE, SIZES, 32, 4),
}


@dataclass
class Case:
    """In `mended`, {} stands for the faulty command. A shell runs it, so it may begin with another tool."""

    faulty: str
    remedy: str
    mended: str
    figure: tuple  # what to read from the result, and what that must be
    files: dict = field(default_factory=dict)


def at(path, truth):
    def read(result):
        for step in path.split("."):
            result = result[int(step) if step.isdigit() else step]
        return result

    return read, truth


def mean(values=FLAT):
    return lambda result: [result["runs"][0][key] for key in ("tokens", "nll")], [values.size, values.mean()]


def curve(contexts, values=FLAT):
    """The mean at each context, which is wrong if any score is misplaced."""

    def read(result):
        return {row["to"]: row["nll"] for row in result["runs"][0]["bins"] if row["tokens"]}

    return read, {int(each): values[contexts == each].mean() for each in np.unique(contexts)}


def loss(model, window, stride=None):
    return score(model, SIZES, window, stride)["nll"].mean()


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join([",".join(columns), *(",".join(map(str, row)) for row in rows)]) + "\n"


def lines(*records):
    return "".join(json.dumps(record, default=np.ndarray.tolist) + "\n" for record in records)


def write(path, content):
    if isinstance(content, str):
        path.write_text(content)
    elif isinstance(content, bytes):
        path.write_bytes(content)
    elif isinstance(content, dict):
        np.savez(path, **content)
    else:
        np.save(path, content)


def keys(name, content, faulty, remedy, mended, figure=None):
    """A case of one file, whose keys are changed from faulty to mended."""
    command = f"curve --bins=1 {name}" if figure and isinstance(figure[1], dict) else f"ppl {name}"
    return Case(command + faulty, remedy, f"earlytok {command}{mended}", figure or mean(), {name: content})


def option(faulty, remedy, mended, figure, files=None):
    """A case that another command line mends."""
    return Case(faulty, remedy, f"earlytok {mended}", figure, files or {})


GAIN = at("terms.total.nats", loss(BASELINE, 32) - loss(CANDIDATE, 128))
SLIDING = score(CANDIDATE, SIZES, 32, 4)
RISE = at("checks.0.value", np.expm1(loss(BASELINE, 32) - loss(CANDIDATE, 32)))
IS_LONG = RUNS["cand"]["context"] > 32
LONG_GAINS = IS_LONG * (SLIDING["nll"] - RUNS["cand"]["nll"])
GATE = "gate slide.h5,at=32 base.h5"
PLAIN = table(nll=FLAT)
MANY = np.resize(FLAT, 70_000)


def follow(earlytok, case):
    folder = earlytok.folder
    tool = case.mended.split()[0]
    if tool != "earlytok" and not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    save(folder, **{name: run for name, run in RUNS.items() if f"{name}.h5" in case.faulty + case.mended})
    for file, content in case.files.items():
        write(folder / file, content)
    message = earlytok.refusal(*shlex.split(case.faulty))
    assert case.remedy in message, message

    script = f'set -f; earlytok() {{ "$0" "$@"; }}; {case.mended.format(case.faulty)} --format=json'
    done = subprocess.run(["sh", "-c", script, earlytok.binary], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    read, truth = case.figure
    found = read(json.loads(done.stdout))
    assert found == approx(truth), found

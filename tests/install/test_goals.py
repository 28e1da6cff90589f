"""How the Makefile runs its goals: in turn, on every core, and briefly."""

import os
import re
import shutil
import subprocess

import pytest
from conftest import ROOT
from making import output_of

RULES = """
slow: ; @sleep 0.2; echo slow
quick: ; @echo quick
flags: ; @echo '$(MFLAGS)'
paths/a paths/b: ; @echo '$(MAKECMDGOALS)'
"""
OBJECT = "src/base/system.c.o"


@pytest.fixture
def make(tmp_path):
    """Runs the real Makefile over the rules above."""
    shutil.copy(ROOT / "Makefile", tmp_path)
    for name, text in [
        ("src/build.mk", RULES),
        ("packaging/install.mk", ""),
        ("packaging/setup", '#!/bin/sh\nsleep 0.2; echo "setup for $*"\n'),
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    return lambda *words: output_of("make", *words, cwd=tmp_path, OMP_NUM_THREADS="").splitlines()


@pytest.mark.parametrize("jobs", [[], ["-j4"]])
def test_goals_run_in_turn(make, jobs):
    assert make(*jobs, "setup", "slow", "quick") == ["setup for slow quick", "slow", "quick"]


@pytest.mark.parametrize(
    ("words", "jobs"), [([], len(os.sched_getaffinity(0))), (["-j1"], 1), (["-j37"], 37), (["JOBS=5"], 5)]
)
def test_every_core_is_used_unless_the_caller_says_otherwise(make, words, jobs):
    (flags,) = make(*words, "flags")
    assert re.findall(r"-j(\d+)", flags) == [str(jobs)]


def test_paths_share_a_turn(make):
    assert make("paths/a", "paths/b") == ["paths/a paths/b"] * 2


def test_a_file_gets_one_short_line_unless_asked(tmp_path):
    def build(*words):
        return output_of("make", "-B", f"BUILD={tmp_path}", tmp_path / OBJECT, *words, cwd=ROOT)

    assert build() == "CC   src/base/system.c\n"
    assert "-std=c11" in build("V=1")
    assert build("-s") == ""


def test_missing_libraries_stop_the_build_with_advice(tmp_path):
    command = ["make", f"BUILD={tmp_path}", "PKG_CONFIG=false", tmp_path / OBJECT]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 2
    assert "run `make setup`" in done.stderr


def test_help_names_the_goals_of_every_file():
    goals = {line.split()[0] for line in output_of("make", "help", cwd=ROOT).splitlines()}
    assert {"setup", "demo", "install", "wheel", "test", "fuzz", "reports"} <= goals

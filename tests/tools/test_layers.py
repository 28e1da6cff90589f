"""The check of includes catches each kind of fault, and passes what is allowed."""

import subprocess
import sys
from pathlib import Path

import layers
import pytest

SOUND = {
    "base/text.h": ["<stddef.h>"],
    "base/text.c": ['"base/text.h"'],
    "io/source.h": ['"base/text.h"', "<earlytok/base.h>"],
    "formats/reader.h": ['"io/source.h"'],
    "formats/table.c": ['"formats/csv/csv.h"'],
    "formats/csv/csv.h": ['"formats/reader.h"'],
    "formats/json/json.h": ['"formats/csv/csv.h"'],
    "cli/help.h": [],
    "cli/main.c": ['"help.h"'],
}


def write_tree(root, files):
    for name, headers in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("".join(f"#include {header}\n" for header in headers))
    return root


def run_check(root):
    return subprocess.run([sys.executable, Path(layers.__file__), root], capture_output=True, text=True)


def test_a_sound_tree_passes(tmp_path):
    assert run_check(write_tree(tmp_path, SOUND)).returncode == 0


@pytest.mark.parametrize(
    ("added", "words"),
    [
        ({"base/up.c": ['"io/source.h"']}, "base/up.c includes io/source.h"),
        ({"base/up.cpp": ["<io/source.h>"]}, "base/up.cpp includes io/source.h"),
        ({"base/up.h": ['"../io/source.h"']}, "base/up.h includes io/source.h"),
        ({"cli/peek.c": ['"base/text.h"']}, "cli/peek.c includes base/text.h"),
        ({"api/back.c": ['"cli/help.h"']}, "api/back.c includes cli/help.h"),
        ({"unlisted/new.c": ['"base/text.h"']}, "unlisted/new.c includes base/text.h"),
        ({"io/a.h": ['"io/source.h"'], "io/source.c": ['"io/a.h"']}, "io/a -> io/source -> io/a"),
        (
            {"formats/csv/row.c": ['"formats/json/json.h"']},
            "formats/csv -> formats/json -> formats/csv",
        ),
    ],
)
def test_each_kind_of_fault_is_named(tmp_path, added, words):
    done = run_check(write_tree(tmp_path, SOUND | added))
    assert done.returncode == 1
    assert words in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_every_circle_is_named(tmp_path):
    pairs = [("a", "b"), ("b", "a"), ("c", "d"), ("d", "c")]
    files = {f"io/{one}.h": [f'"io/{other}.h"'] for one, other in pairs}
    assert len(list(layers.faults(write_tree(tmp_path, files)))) == 2

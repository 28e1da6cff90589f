"""Runs a study's command, and reads what it wrote."""

import csv
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]


def study(name, *arguments, status=0):
    command = [sys.executable, "-m", f"analyses.{name}", *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def read_page(folder):
    """The page, once it is known to link to every other file and to hold no missing number."""
    page = (folder / "README.md").read_text()
    files = {path.name for path in folder.glob("*.*")} - {"README.md"}
    assert set(re.findall(r"\]\((\w+\.(?:svg|csv))\)", page)) == files
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in folder.glob("*.svg"))
    assert not re.search(r"\b(nan|None(?! of))\b", page)
    return page


def read_table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))

"""Help, the man page, completion and docs/commands.md."""

import re
import shlex
import shutil
import subprocess

import pytest
from conftest import ROOT
from example_dumps import write_examples

COMMANDS = [
    "ppl",
    "curve",
    "windows",
    "compare",
    "report",
    "gate",
    "reach",
    "tokens",
    "pairs",
    "check",
    "convert",
    "plan",
    "slopes",
    "published",
    "help",
]


def test_the_overview_lists_every_command_with_an_example(earlytok):
    overview = earlytok.run("--help").stdout
    assert re.findall(r"^ {4,}earlytok (\w+)", overview, re.MULTILINE) == ["run", "score", *COMMANDS]
    assert overview == earlytok.run("-h").stdout == earlytok.run("help").stdout == earlytok.refusal()


@pytest.mark.parametrize("command", COMMANDS)
def test_the_example_runs(earlytok, tmp_path, command):
    page = earlytok.run(command, "--help").stdout
    assert page == earlytok.run("help", command).stdout
    example = shlex.split(re.search(r"For example:\s+(.*)", page)[1])
    assert example[:2] == ["earlytok", command]
    write_examples(tmp_path)
    if command == "published":
        shutil.copy(ROOT / "data" / "paper" / example[2], tmp_path)
    printed = earlytok.run(*example[1:]).stdout
    assert (tmp_path / example[example.index("-o") + 1]).exists() if "-o" in example else printed


def test_version(earlytok):
    version = re.search(r'ET_VERSION "(.*)"', (ROOT / "include/earlytok/base.h").read_text())[1]
    assert earlytok.run("--version").stdout == f"earlytok {version}\n"


def test_the_reference_page_is_current(earlytok):
    assert earlytok.run("help", "markdown").stdout == (ROOT / "docs/commands.md").read_text(), "run make docs"


def test_the_man_page_formats_without_a_warning(earlytok):
    source = earlytok.run("help", "man").stdout
    groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    page = subprocess.run(groff, input=source, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    for text in [*(f"earlytok {command}" for command in COMMANDS), "--max-bin-increase PERCENT", "nll[=COL]"]:
        assert text in page.stdout


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("co", ["compare", "convert"]),
        ("help ke", ["keys"]),
        ("gate --max-b", ["--max-bin-increase", "--max-bin-kl"]),
        ("ppl --max-b", []),
        ("ppl run.h5 --train", ["--train-length"]),
        ("ppl --format j", ["json", "junit"]),
        ("ppl --format = m", ["markdown"]),
        ("curve --window ''", ["full"]),
        ("plan --window ''", []),
        ("ppl ''", []),  # leaves bash to offer files
    ],
)
def test_completion(earlytok, line, offers):
    script = f"""{earlytok.run("help", "bash").stdout}
        COMP_WORDS=(earlytok {line})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _earlytok earlytok "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (offers, "")

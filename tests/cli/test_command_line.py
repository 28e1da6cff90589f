"""Options, messages, output and signals: what all commands share."""

import contextlib
import json
import math
import os
import pty
import shlex
import signal
import subprocess
import time

import pytest
from example_dumps import write_examples

SCORES = "nll\n1\n2\n3\n"


@pytest.fixture(autouse=True)
def run_csv(tmp_path):
    (tmp_path / "run.csv").write_text(SCORES)


def losses(earlytok, *arguments, **options):
    return [run["nll"] for run in earlytok.json("ppl", *arguments, **options)["runs"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("comapre a b", "did you mean compare?"),
        ("PPL run.csv", "did you mean ppl?"),
        ("help window", "did you mean windows?"),
        ("frobnicate", "--help lists them"),
        ("run.csv", "the command comes first"),
        ("--format json ppl run.csv", "the command comes first"),
        ("ppl run.csv --thraeds=2", "did you mean --threads?"),
        ("ppl run.csv -format json", "did you mean --format?"),
        ("ppl run.csv --horizon 4", "ppl has no option --horizon"),
        ("slopes --unit bits", "slopes has no option --unit"),
        ("plan --window 64 --horizon 16 --unit bits", "--unit describes a dump, and plan was given none"),
        ("ppl run.csv --threads", "--threads needs a value"),
        ("ppl run.csv --threads 0", "--threads cannot be '0'"),
        ("ppl run.csv --confidence 2", "--confidence cannot be '2'"),
        ("ppl run.csv --unit furlongs", "furlongs"),
        ("ppl missing.csv --format yaml", "cannot write the format 'yaml'"),
        ("ppl run.csv -o out.jpg", "cannot write the format 'jpg'"),
        ("ppl run.csv -o ''", "name is empty"),
        ("ppl run.csv --table nonesuch", "nonesuch"),
        ("ppl run.csv window=64", "FILE,window=64"),
        ("ppl --nll missing.npy", "missing.npy"),
        ("ppl", "ppl needs DUMP..."),
        ("compare run.csv", "needs BASELINE CANDIDATE"),
        ("slopes 512", "did not expect '512'"),
        ("plan 512", "a number needs an option before it; for example: earlytok plan --window"),
        ("convert run.csv", "give -o"),
        ("convert run.csv -o out.h5 --format csv", "ends in .csv"),
    ],
)
def test_bad_usage_gets_one_line(earlytok, line, message):
    said = earlytok.refusal(*shlex.split(line))
    assert message in said
    assert said.startswith("earlytok: ") and said.count("\n") == 1


@pytest.mark.parametrize("words", [["\x1b[2J"], ["ppl", "--\x1b[2J"], ["ppl", "\x1b[2J.csv"]])
def test_a_message_cannot_drive_the_terminal(earlytok, words):
    assert "\x1b" not in earlytok.refusal(*words)


def test_a_key_as_an_option_yields_to_the_dump_s_own(earlytok):
    found = losses(earlytok, "run.csv", "run.csv,unit=nats", "--unit", "log10", "--unit=bits")
    assert found == pytest.approx([2 * math.log(2), 2])


@pytest.mark.parametrize("option", ["--train-length", "--train_length"])
def test_a_key_is_spelled_either_way(earlytok, option):
    assert losses(earlytok, "run.csv", option, 64) == [2]


@pytest.mark.parametrize(
    "line",
    [
        "--nll=b two.csv",
        "--nll b two.csv",
        "two.csv --nll b",
        "--nll bare.txt",
        "--nll bare.txt,name=x",
        "bare.txt --nll",
    ],
)
def test_a_key_may_stand_alone_or_take_the_next_word(earlytok, tmp_path, line):
    (tmp_path / "two.csv").write_text("a,b\n1,4\n1,6\n")
    (tmp_path / "bare.txt").write_text("4\n6\n")
    assert losses(earlytok, *line.split()) == [5]


@pytest.mark.parametrize("line", ["-,nll", "-,nll --threads 1", "--threads 1 -,nll,name=x", "--nll -,name=x"])
def test_standard_input_takes_keys(earlytok, line):
    assert losses(earlytok, *line.split(), input=b"4\n6\n") == [5]


def test_operands_may_look_like_options_or_keys(earlytok, tmp_path):
    for name in ["-x.csv", "window=64"]:
        (tmp_path / name).write_text(SCORES)
    done = earlytok.run("ppl", "window=64", "--format=json", "-", "--", "-x.csv", input=SCORES.encode())
    assert [run["nll"] for run in json.loads(done.stdout)["runs"]] == [2, 2, 2]


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("o.md", "markdown"),
        ("o.CSV", "csv"),
        ("o.json", "json"),
        ("o.tex", "latex"),
        ("o.html", "html"),
        ("o", "text"),
    ],
)
def test_the_extension_gives_the_format(earlytok, tmp_path, name, form):
    assert earlytok.run("ppl", "run.csv", "-o", name).stdout == ""
    assert (tmp_path / name).read_bytes().decode() == earlytok.run("ppl", "run.csv", "--format", form).stdout


def test_the_format_option_wins_in_any_spelling(earlytok, tmp_path):
    earlytok.run("ppl", "run.csv", "--format", "MD", "-o", "o.json")
    assert (tmp_path / "o.json").read_text() == earlytok.run(
        "ppl", "run.csv", "--format=Markdown", "-o-"
    ).stdout


@pytest.mark.parametrize("form", ["text", "markdown", "csv", "json", "latex"])
def test_findings_reach_stderr_in_every_format(earlytok, tmp_path, form):
    (tmp_path / "twice.csv").write_text("doc,pos,context,nll\na,1,1,2\na,1,1,2\na,2,2,3\n")
    assert "repeat" in earlytok.run("ppl", "twice.csv", "--format", form).stderr


@pytest.mark.parametrize("command", ["ppl", "report", "convert"])
@pytest.mark.parametrize("output", ["run.csv", "link.csv"])
def test_the_output_never_replaces_an_input(earlytok, tmp_path, command, output):
    (tmp_path / "link.csv").symlink_to("run.csv")
    assert "both an input and the output" in earlytok.refusal(command, "run.csv,window=2", "-o", output)
    assert (tmp_path / "run.csv").read_text() == SCORES


def test_a_failed_run_keeps_the_old_output(earlytok, tmp_path):
    (tmp_path / "old.md").write_text("old")
    earlytok.refusal("curve", "run.csv", "-o", "old.md")
    assert (tmp_path / "old.md").read_text() == "old"


def in_shell(earlytok, line, **options):
    command = ["sh", "-c", line, earlytok.binary]
    return subprocess.run(command, cwd=earlytok.folder, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("words", ["ppl run.csv", "help man", "--version"])
@pytest.mark.parametrize(
    ("redirect", "cause"), [(">/dev/full", "No space"), (">&-", "Bad file"), ("", "Broken pipe")]
)
def test_lost_output_is_a_failure(earlytok, words, redirect, cause):
    reader, writer = os.pipe()
    os.close(reader)
    done = in_shell(earlytok, f'"$0" {words} {redirect}', stdout=writer)
    os.close(writer)
    assert done.returncode == 2
    assert f"cannot write to standard output: {cause}" in done.stderr


def test_a_closed_stdout_that_is_not_needed_is_no_failure(earlytok, tmp_path):
    assert in_shell(earlytok, '"$0" ppl run.csv -o out.json >&-').returncode == 0
    assert json.loads((tmp_path / "out.json").read_text())["runs"][0]["nll"] == 2


@pytest.mark.parametrize("words", ["ppl run.csv", "convert run.csv"])
@pytest.mark.skipif(os.environ.get("EARLYTOK_SANITIZED") == "tsan", reason="its start-up writes a file")
def test_a_limit_on_file_size_leaves_nothing_behind(earlytok, tmp_path, words):
    assert in_shell(earlytok, f'ulimit -f 0; "$0" {words} -o out').returncode == 2
    assert os.listdir(tmp_path) == ["run.csv"]


def test_a_gate_that_writes_a_file_says_so_when_it_fails(earlytok, tmp_path):
    write_examples(tmp_path)
    done = earlytok.run("gate", "base.h5", "quantised.h5", "--max-increase=0.1%", "-o", "gate.xml", status=1)
    assert "the gate failed; see gate.xml" in done.stderr
    assert "<failure" in (tmp_path / "gate.xml").read_text()


def test_a_report_records_the_command_that_makes_it_again(earlytok, tmp_path):
    write_examples(tmp_path)
    words = ["report", "base.h5,name=it's base", "-o", "my report", "--format", "json"]
    printed = json.loads(earlytok.run(*words).stdout)
    assert printed == json.loads((tmp_path / "my report" / "report.json").read_text())
    line = "earlytok report 'base.h5,name=it'\\''s base' -o 'my report' --format json"
    assert shlex.split(line)[1:] == words
    assert json.dumps(line) in json.dumps(printed)


def test_a_report_to_a_file_name_is_one_file(earlytok, tmp_path):
    write_examples(tmp_path)
    earlytok.run("report", "base.h5", "-o", "page.html")
    assert "<svg" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", ["ppl", "convert"])
def test_a_signal_ends_a_blocked_run_and_leaves_no_file(earlytok, tmp_path, command, number):
    with subprocess.Popen(
        [earlytok.binary, command, "-", "-o", "out.csv"],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"nll\n" + b"1.5\n" * 100_000)  # more than a pipe holds, so it has begun to read
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(timeout=60) == -number
    assert os.listdir(tmp_path) == ["run.csv"]


@pytest.mark.parametrize(("open_pair", "shown"), [(pty.openpty, True), (os.pipe, False)])
def test_progress_shows_on_a_terminal_only(earlytok, open_pair, shown):
    reader, writer = open_pair()
    with subprocess.Popen(
        [earlytok.binary, "ppl", "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=writer,
        env=os.environ | {"TERM": "xterm"},
    ) as process:
        process.stdin.write(b"nll\n" + b"1.5\n" * 100_000)
        process.stdin.flush()
        time.sleep(0.7)  # the bar waits half a second
    assert process.returncode == 0
    os.close(writer)
    said = b""
    # A terminal hands over its output in parts, and ends it with an error.
    with open(reader, "rb", buffering=0) as output, contextlib.suppress(OSError):
        while part := output.read(65536):
            said += part
    assert said.startswith(b"\rReading [") and said.endswith(b"\r\x1b[K") if shown else said == b""

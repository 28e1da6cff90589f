"""Each output format, read by the kind of program that it is meant for."""

import csv
import html
import json
import os
import re
import resource
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from marked_up import BASELINE, CANDIDATE, DUMPS, SHOWN_DOCUMENT, write_marked_up


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@pytest.fixture(autouse=True)
def _dumps(earlytok):
    write_marked_up(earlytok.folder)


@pytest.fixture
def report(earlytok):
    earlytok.run("report", *DUMPS, "-o", "out")
    return earlytok.folder / "out"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_text_cannot_drive_a_terminal(earlytok):
    text = earlytok.run("report", *DUMPS, "--format", "text").stdout
    assert SHOWN_DOCUMENT in text
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", text)


def test_json_keeps_names_whole(earlytok):
    assert [run["name"] for run in earlytok.json("ppl", *DUMPS[:2])["runs"]] == [BASELINE, CANDIDATE]


def test_csv_has_numbers_but_no_formulas(report):
    fields = set()
    for path in report.glob("*.csv"):
        rows = list(csv.reader(path.read_text().splitlines(keepends=True), strict=True))
        assert len({len(row) for row in rows}) == 1
        assert len(set(rows[0])) == len(rows[0])
        fields.update(field for row in rows for field in row)
    assert f"'{BASELINE}" in fields
    assert any(field.startswith(f"'{SHOWN_DOCUMENT}") for field in fields)
    signed = [field for field in fields if field.startswith(tuple("=+-@"))]
    assert signed
    assert all(float(field) < 0 for field in signed)


@needs("cmark-gfm")
def test_markdown_renders_names_as_text(report):
    extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough"]
    page = subprocess.check_output(["cmark-gfm", "--unsafe", *extensions, report / "report.md"], text=True)
    page = page.replace("<!---->", "")
    targets = re.findall(r'<a id="(\w+)"></a></p>\n<h2>', page)
    assert re.findall(r'<li><a href="#(\w+)">', page) == targets
    assert len(targets) == page.count("<details>") == page.count("</details>") > 3
    assert re.findall(r'<img src="(.*?)"', page[: page.index("Contents")]) == [
        "compare_split.svg",
        "curve_loss.svg",
    ]
    assert "<table>" not in re.sub(r"(?s)<details>.*?</details>", "", page)
    page = re.sub(r'<a (id="|href="#)\w+">', "", page)
    assert not re.search(r"<(a|b|code|del|em|script)[ >]", page)
    assert sorted(re.findall(r'<img src="(.*?)"', page)) == sorted(path.name for path in report.glob("*.svg"))
    cells = {html.unescape(cell) for cell in re.findall(r"<td>(.*)</td>", page)}
    assert {BASELINE, CANDIDATE} <= cells


@needs("cmark-gfm")
def test_markdown_with_no_files_beside_it_sketches_its_figures(earlytok):
    markdown = earlytok.run("report", *DUMPS, "--format", "markdown").stdout
    page = subprocess.check_output(["cmark-gfm", "--unsafe", "-e", "table"], input=markdown, text=True)
    waterfall, curve = re.findall(r"(?s)<pre><code>(.*?)</code>", page[: page.index("Contents")])
    assert "total gain" in waterfall
    assert CANDIDATE in html.unescape(curve)
    assert page.count("The early-token curse:") == 1
    assert not re.search(r"<(b|img|script)[ >]", page)


@needs("pdflatex")
def test_latex_compiles(earlytok):
    every_character = "".join(chr(code) for code in range(32, 0x180) if chr(code) not in ",=")
    earlytok.run("report", *DUMPS, "-o", "report.tex")
    earlytok.run("curve", f"cand.h5,name={every_character}", "--bins", "1", "-o", "long.tex")
    paper = r"\documentclass{article}\usepackage{booktabs}"
    paper += r"\begin{document}\input{report}\input{long}\end{document}"
    (earlytok.folder / "paper.tex").write_text(paper)
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper"]
    done = subprocess.run(command, cwd=earlytok.folder, capture_output=True, timeout=300)
    log = (earlytok.folder / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log[-2000:]
    assert "Missing character" not in log


@needs("rsvg-convert")
def test_figures_convert_to_pdf(report):
    figures = sorted(report.glob("*.svg"))
    assert len(figures) >= 3
    for figure in figures:
        tags = {element.tag.split("}")[1] for element in ElementTree.parse(figure).iter()}
        assert tags <= {"svg", "g", "rect", "path", "circle", "text", "title"}
    assert subprocess.check_output(["rsvg-convert", "-f", "pdf", *figures]).startswith(b"%PDF")


def test_junit_is_well_formed(earlytok):
    gate = ("gate", DUMPS[0], "worse.h5", "--max-increase", "2%", "--format", "junit")
    suite = ElementTree.fromstring(earlytok.run(*gate, status=1).stdout).find("testsuite")
    assert suite.get("failures") == "1"
    assert len(suite.findall("testcase/failure")) == 1
    assert SHOWN_DOCUMENT in suite.findtext("system-out")


@pytest.mark.parametrize("output", ["out", "out/report.md"])
def test_a_full_disk_leaves_the_previous_report(earlytok, report, output):
    before = contents(report)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before["report.md"]) // 4,) * 2)

    message = earlytok.run(
        "report", "worse.h5", "cand.h5", "-o", output, status=2, preexec_fn=limit_files
    ).stderr
    assert "cannot write" in message
    assert contents(report) == before


def visible_contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_kill_leaves_one_whole_report(earlytok, report):
    """tests/unit/atomic.c kills the writer at each of its steps; this kills the command once it writes."""
    before = visible_contents(report)
    arguments = ("report", "worse.h5", "cand.h5", "-o", "out")
    with subprocess.Popen([earlytok.binary, *arguments], cwd=earlytok.folder) as process:
        while process.poll() is None and not (report / ".earlytok.partial").exists():
            pass
        process.kill()
    left = visible_contents(report)
    earlytok.run(*arguments)
    assert left in (before, visible_contents(report))
    assert not (report / ".earlytok.partial").exists()


def test_a_closed_pipe_is_an_error(earlytok):
    reader, writer = os.pipe()
    os.close(reader)
    message = earlytok.refusal("ppl", "base.h5", "-o", f"/dev/fd/{writer}", pass_fds=[writer])
    os.close(writer)
    assert "Broken pipe" in message


@pytest.mark.parametrize("inside", [False, True])
def test_a_smaller_report_removes_only_its_own_old_files(earlytok, report, inside):
    before = set(contents(report))
    (report / "notes.csv").write_text("mine")
    dump = earlytok.folder / "base.h5"
    earlytok.run("report", dump, "-o", "fresh")
    expected = set(contents(earlytok.folder / "fresh"))
    if inside:
        earlytok.folder = report
    earlytok.run("report", dump, "-o", "." if inside else report)
    assert before - expected
    assert set(contents(report)) == expected | {"notes.csv"}
    assert "compare" not in json.loads((report / "report.json").read_text())

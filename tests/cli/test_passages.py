"""tokens --show and the subsets by class, against naive twins and in every format."""

import csv
import html
import io
import json
import shutil
import subprocess
import unicodedata

import jsonschema
import numpy as np
import pytest
from browser import CHROMIUM, Browser
from conftest import ROOT
from markdown_it import MarkdownIt
from pytest import approx
from spelled_tokens import DUMPS, HORIZON, SPELLINGS, SpelledCase, escaped

LENGTHS = [5000, 700, 10, 1500, 30, 900]
BLOCK, MARGIN = 24, 8


def naive_passages(case, sign, count):
    """The indices of the tokens of each block that beats its neighbours, from the most extreme."""
    found = []
    for doc in np.unique(case.tokens.doc):
        own = np.flatnonzero(case.tokens.doc == doc)
        blocks = [own[first : first + BLOCK] for first in range(0, len(own), BLOCK)]
        totals = [0, *(sign * case.gain[block].sum() for block in blocks), 0]
        for block, before, total, after in zip(blocks, totals, totals[1:], totals[2:], strict=False):
            if total > max(before, 0) and total >= after:
                found.append((total, block))
    return [block for _, block in sorted(found, key=lambda each: -each[0])[:count]]


def naive_phrase(case, block, peak):
    """The ends of the longest stretch round the peak that stood in its context, and how far back."""
    ids, doc = case.tokens.id, case.tokens.doc
    shown = {i for i in range(block[0] - MARGIN, block[0] + BLOCK + MARGIN) if 0 <= i < len(ids)}
    best = (0, 0, None)
    for distance in range(1, case.long.context[peak] + 1):
        matches = {
            i
            for i in shown
            if i - distance >= max(peak - case.long.context[peak], 0)
            and doc[i] == doc[i - distance] == doc[peak]
            and ids[i] == ids[i - distance]
        }
        first = end = peak
        while end in matches:
            end += 1
        while end > peak and first - 1 in matches:
            first -= 1
        if end - first > best[1] - best[0]:
            best = first, end, distance
    return best


@pytest.mark.parametrize("stride", [1, 2])
def test_passages_match_a_twin(earlytok, tmp_path, stride):
    case = SpelledCase(tmp_path, LENGTHS, stride=stride)
    found = earlytok.json("tokens", *DUMPS, "--show=30")
    jsonschema.validate(found, json.loads((ROOT / "schema" / "earlytok.schema.json").read_text()))
    assert found == earlytok.json("tokens", *DUMPS, "--show=30", "--threads=1")
    for rank, sign in [("best", 1), ("worst", -1)]:
        passages = [each for each in found["passages"] if each["rank"] == rank]
        assert len(passages) > 5
        for passage, block in zip(passages, naive_passages(case, sign, 30), strict=True):
            place = str(case.tokens.doc[block[0]]), *case.tokens.pos[block[[0, -1]]]
            assert (passage["doc"], passage["from"], passage["to"]) == place
            assert passage["gain"] == approx(case.gain[block].sum())
            assert passage["text"] == "".join(case.texts[i] for i in block)
            peak = block[np.argmax(sign * case.gain[block])]
            first, end, distance = naive_phrase(case, block, peak)
            assert (passage["peak"], passage["earlier"]["distance"]) == (case.tokens.pos[peak], distance)
            if distance:
                assert passage["earlier"]["pos"] == case.tokens.pos[first - distance]
                assert passage["phrase"].strip("\U0001f642") == "".join(case.texts[first:end]).strip(
                    "\U0001f642"
                )
            rows = [
                row
                for row in found["passage_tokens"]
                if (row["rank"], row["number"]) == (rank, passage["number"])
            ]
            for row, i in zip(rows, block, strict=True):
                twin = case.horizon_context[i], case.horizon_loss[i], case.long.context[i], case.long.loss[i]
                scores = [row[key] for key in ("horizon_context", "horizon_nll", "context", "nll")]
                assert scores == (approx(twin) if case.is_far[i] else [None] * 4)


def test_a_planted_repetition_comes_first_with_its_source(earlytok, tmp_path):
    def plant(tokens):
        tokens.back[:] = np.inf
        tokens.id[139:151] = tokens.id[219:231] = np.arange(400, 412)
        tokens.id[[138, 151, 218, 231]] = 420, 421, 422, 423
        tokens.back[219:231] = 80

    SpelledCase(tmp_path, LENGTHS, edit=plant)
    best = earlytok.json("tokens", *DUMPS[1:], "--show=1")["passages"][0]
    phrase = b"".join(SPELLINGS[400:412]).decode()
    assert (best["doc"], best["from"], best["phrase"]) == ("0", 217, phrase)
    assert (best["earlier"]["pos"], best["earlier"]["distance"]) == (140, 80)
    printed = " ".join(earlytok.run("tokens", *DUMPS, "--show=1").stdout.replace("  | ", "").split())
    assert printed.count(f"[[{phrase.strip()}]]") == 2
    assert "stood 80 tokens before, at position 140" in printed


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_the_marks_are_explained_and_captions_speak_of_exact_tokens(earlytok, tmp_path, form):
    SpelledCase(tmp_path, LENGTHS, [f" w{each}".encode() for each in range(500)])
    page = earlytok.run("tokens", *DUMPS, "--show=30", f"--format={form}").stdout
    page = " ".join(html.unescape(page).replace("\\", "").split())
    assert "[[ and ]] mark the longest phrase" in page
    assert page.count('The token "\u2423w') == page.count(" costs ")
    assert "This exact token is nowhere earlier in its context" in page


def naive_class(spelling, previous):
    text = spelling.decode(errors="replace")
    if "\ufffd" in text:
        return "part of a character"
    if any(each.isalpha() for each in text):
        return "word start" if text[0].isspace() or previous[-1:].isspace() else "inside a word"
    if any(each.isdigit() for each in text):
        return "digits"
    return "white space" if text.isspace() else "punctuation"


def classes_of(found):
    return {row["subset"]: row for row in found["subsets"] if row["by"] == "class"}


def test_classes_match_a_twin_and_add_up(earlytok, tmp_path):
    case = SpelledCase(tmp_path, LENGTHS)
    found = earlytok.json("tokens", *DUMPS)
    classes = np.array(list(map(naive_class, case.spellings, [b"", *case.spellings])))
    assert set(classes_of(found)) == set(classes)
    for name, row in classes_of(found).items():
        gains = case.gain[case.is_far & (classes == name)]
        assert (row["tokens"], row["mean"]["nats"]) == approx((len(gains), gains.mean()))
    assert sum(row["part"]["nats"] for row in classes_of(found).values()) == approx(
        found["long_range"]["nats"]
    )


def byte_level(spelling):
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [byte for byte in range(256) if byte not in printable]
    return "".join(chr(byte if byte in printable else 256 + others.index(byte)) for byte in spelling)


def openai(spelling):
    is_whole = "\ufffd" not in spelling.decode(errors="replace")
    return spelling.decode() if is_whole else "bytes:" + "".join(f"\\x{byte:02x}" for byte in spelling)


def write_text_tokens(path, case, texts):
    """The rows are shuffled, so that the texts also pass through a spill."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["doc", "pos", "context", "nll", "token"])
        rows = case.long.tolist()
        writer.writerows([*rows[i], texts[i]] for i in np.random.default_rng(0).permutation(len(rows)))


@pytest.mark.parametrize(
    "notation", [openai, byte_level, lambda each: escaped(each).replace(" ", "\u2581"), None]
)
def test_text_in_a_column_gives_the_same(earlytok, tmp_path, notation):
    case = SpelledCase(tmp_path, LENGTHS)
    if notation:
        write_text_tokens(tmp_path / "long.csv", case, list(map(notation, case.spellings)))
    else:
        earlytok.run("convert", "long.h5", "-o", "long.csv")
    by_table, by_column = (
        earlytok.json("tokens", "base.h5", dump, "short.h5", "--show=9") for dump in ("long.h5", "long.csv")
    )
    assert by_column["passages"] == by_table["passages"]
    for name, row in classes_of(by_table).items():
        assert classes_of(by_column)[name]["mean"] == approx(row["mean"])


def test_words_with_no_spaces_are_kept_apart(earlytok, tmp_path):
    case = SpelledCase(tmp_path, LENGTHS)
    words = ["##ing" if each == 3 else f"w{each}" for each in case.tokens.id]
    write_text_tokens(tmp_path / "long.csv", case, words)
    found = earlytok.json("tokens", "long.csv", "short.h5", "--show=1")
    (block,) = naive_passages(case, 1, 1)
    assert found["passages"][0]["text"] == "".join(f" {words[i]}" for i in block).replace(" ##", "")
    assert classes_of(found)["inside a word"]["tokens"] == np.sum(case.is_far & (case.tokens.id == 3))


def test_without_spellings_passages_show_ids_and_say_so(earlytok, tmp_path):
    case = SpelledCase(tmp_path, LENGTHS)
    (block,) = naive_passages(case, 1, 1)
    for option, text in [
        ("--spelling=none", " ".join(map(str, case.tokens.id[block]))),
        ("--token=none", ""),
    ]:
        found = earlytok.json("tokens", *DUMPS, "--show=1", option)
        assert (found["passages"][0]["from"], found["passages"][0]["text"].strip()) == (
            case.tokens.pos[block[0]],
            text,
        )
        assert "earlytok score stores it" in found["findings"][0]
        assert not classes_of(found)
    assert "500" in earlytok.refusal("tokens", *DUMPS, "--show=501")


@pytest.mark.parametrize("candidate", ["long.h5", "long.csv"])
def test_a_report_holds_text_only_when_asked(earlytok, tmp_path, candidate):
    case = SpelledCase(tmp_path, LENGTHS, [f" canary{each}".encode() for each in range(500)])
    write_text_tokens(tmp_path / "long.csv", case, [each.decode() for each in case.spellings])

    def files_with_text(*options):
        done = earlytok.run(
            "report", "base.h5", candidate, "short.h5", "-o", "out", "--format=text", *options
        )
        assert ("canary" in done.stdout + done.stderr) == bool(options)
        return {path.name for path in (tmp_path / "out").iterdir() if b"canary" in path.read_bytes()}

    pages = {"report.md", "report.html", "report.json"}
    assert files_with_text("--show=2") == {*pages, "tokens_passages.csv", "tokens_passage_tokens.csv"}
    assert files_with_text() == set()
    assert all("--show 5" in (tmp_path / "out" / page).read_text() for page in pages)


def test_a_report_with_no_gains_says_why_it_has_no_passages(earlytok, tmp_path):
    SpelledCase(tmp_path, LENGTHS)
    assert "--show has no passages" in earlytok.run("report", "base.h5", "--show=1").stderr


MARKUP = [
    *(
        "=cmd|' /C calc'!A0",
        " <script>alert(1)</script>",
        ' "><img src=x onerror=alert(2)>',
        " </blockquote>",
    ),
    *(
        " \x1b[2J\x07\r\u202e\x9b",
        " [l](http://a.example)",
        " **b** `c` | $x$",
        " \\input{x} % & #",
        " &amp;\n# h",
    ),
]
SHOWN = [
    each.replace("\n", "\u21b5").replace("\x1b[2J\x07\r\u202e\x9b", "\\x1b[2J\\x07\\r\\u202e\\x9b")
    for each in MARKUP
]


@pytest.fixture
def marked_up(earlytok):
    return SpelledCase(earlytok.folder, LENGTHS, [MARKUP[each % len(MARKUP)].encode() for each in range(500)])


def test_markup_stays_text_in_a_terminal_markdown_and_csv(earlytok, marked_up):
    def shown(*options):
        text = earlytok.run("tokens", *DUMPS, "--show=20", *options).stdout
        assert not [each for each in text if unicodedata.category(each) in ("Cc", "Cf") and each != "\n"]
        return text

    assert "\\x1b[2J" in shown()
    parsed = MarkdownIt("commonmark").enable("table").parse(shown("--format=markdown"))
    quotes = [parsed[i + 2] for i, token in enumerate(parsed) if token.type == "blockquote_open"]
    assert {child.type for quote in quotes for child in quote.children} == {"text"}
    text = "".join(child.content for quote in quotes for child in quote.children)
    assert all(each.strip() in text for each in SHOWN)
    for table in ("passages", "passage_tokens"):
        rows = list(csv.DictReader(io.StringIO(shown("--format=csv", f"--table={table}"))))
        assert any(row["text"].startswith("'=cmd") for row in rows)
        assert not any(cell.startswith("=") for row in rows for cell in row.values())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_markup_stays_text_in_latex(earlytok, tmp_path, marked_up):
    body = earlytok.run("tokens", *DUMPS, "--show=3", "--format=latex").stdout
    assert "\\textbackslash{}input\\{x\\}" in body
    source = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n" + body + "\\end{document}\n"
    (tmp_path / "paper.tex").write_text(source)
    subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True, capture_output=True, input=b""
    )


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
def test_the_page_shades_inert_text_and_gives_both_losses_on_hover(earlytok, tmp_path, marked_up):
    found = earlytok.json("report", *DUMPS, "--show=20", "-o", "out")["tokens"]
    page, browser = tmp_path / "out" / "report.html", Browser(tmp_path / "profile")
    try:
        browser.show(page, width=360)
        assert browser.requests() == [page.as_uri()]
        foreign = "script, img, [onerror], blockquote :not(span, mark), blockquote span *"
        assert browser.evaluate(f"document.querySelectorAll('{foreign}').length") == 0
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360
        pieces = browser.evaluate("[...document.querySelectorAll('blockquote span')].map(s => s.textContent)")
        assert set(pieces) == set(SHOWN)
        places = browser.evaluate(
            """[...document.querySelectorAll('blockquote')].map(quote => [
                quote.previousElementSibling.textContent.startsWith('The marked phrase'),
                quote.getBoundingClientRect().left])"""
        )
        (_, passage_left), (_, earlier_left) = sorted(set(map(tuple, places)))
        assert earlier_left > passage_left
        hovered = browser.evaluate(
            """[...document.querySelector('blockquote').querySelectorAll('span:not(.margin)')].map(span => {
                span.scrollIntoView({block: 'center'});
                const box = [...span.getClientRects()].at(-1);
                const under = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
                return [under.title, getComputedStyle(under).backgroundColor];
            })"""
        )
    finally:
        browser.close()
    for (hint, colour), token in zip(hovered, found["passage_tokens"][:BLOCK], strict=True):
        losses = (
            f"{token['horizon_nll']:.2f} nats at context {HORIZON}, {token['nll']:.2f} at {token['context']}"
        )
        assert hint == f"{token['gain']:+.2f}: {losses}"
        red, _, blue, opacity = map(float, colour.removeprefix("rgba(").removesuffix(")").split(","))
        assert (blue > red) == (token["gain"] > 0)
        assert opacity == approx(0.6 * min(abs(token["gain"]) / 4, 1), abs=0.01)

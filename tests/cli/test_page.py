"""The HTML report in a real browser."""

import re
from pathlib import Path

import pytest
from browser import CHROMIUM, Browser
from marked_up import BASELINE, CANDIDATE, DUMPS, SHOWN_DOCUMENT, write_marked_up

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")

DATA = Path(__file__).parents[2] / "data"
DEMO = [DATA / name for name in ("sinusoidal_w64.h5", "alibi_w512.h5", "alibi_w64_s8.h5")]

SHOWN_FIGURES = "[...document.querySelectorAll('figure > svg')].filter(svg => svg.checkVisibility())"
SHOWN_TABLES = "[...document.querySelectorAll('table')].filter(table => table.checkVisibility())"
OPEN_FOLDS = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
LABEL_FAULTS = f"""{SHOWN_FIGURES}.flatMap(svg => {{
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll('text')]
        .map(text => [text.textContent, text.getBoundingClientRect()]);
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    return labels.filter(([_, box], i) =>
        box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom
        || box.height < 9 || labels.slice(0, i).some(([_, other]) => overlap(box, other)))
        .map(([text]) => text);
}})"""


@pytest.fixture
def page(earlytok):
    write_marked_up(earlytok.folder)
    earlytok.run("report", *DUMPS, "-o", "out")
    return earlytok.folder / "out" / "report.html"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    opened = Browser(tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


def brightness(browser, element, style):
    colour = browser.evaluate(f"getComputedStyle(document.querySelector('{element}')).{style}")
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


def check_names_stay_text(browser, page, names):
    browser.show(page)
    assert browser.requests() == [page.as_uri()]
    markup = "script, img, link, a:not(nav a), td *, [onerror]"
    assert browser.evaluate(f"document.querySelectorAll('{markup}').length") == 0
    text = browser.evaluate("document.body.textContent")
    for name in names:
        assert name in text


def check_values_show_on_hover(browser):
    tip = browser.evaluate(
        f"""(() => {{
        const point = {SHOWN_FIGURES}.map(svg => svg.querySelector('circle.value')).find(Boolean);
        point.scrollIntoView({{block: 'center'}});
        const box = point.getBoundingClientRect();
        return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2).textContent;
    }})()"""
    )
    assert re.search(r": -?\d+\.\d+", tip)


def check_layout(browser, page, width, scheme):
    browser.show(page, width, scheme)
    browser.evaluate(OPEN_FOLDS)
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert browser.evaluate(f"{SHOWN_FIGURES}.length") == len(list(page.parent.glob("*.svg")))
    assert browser.evaluate(LABEL_FAULTS) == []
    paper, ink = brightness(browser, "body", "backgroundColor"), brightness(browser, "svg text", "fill")
    assert brightness(browser, "svg .paper", "fill") == paper
    assert (ink - paper if scheme == "dark" else paper - ink) > 180


def test_the_page_is_inert_and_readable(earlytok, browser, page):
    earlytok.run("gate", DUMPS[0], "worse.h5", "--max-increase", "2%", "-o", "gate.html", status=1)
    check_names_stay_text(browser, earlytok.folder / "gate.html", [f"{SHOWN_DOCUMENT}0"])
    check_names_stay_text(browser, page, [BASELINE, CANDIDATE, SHOWN_DOCUMENT])
    check_values_show_on_hover(browser)
    check_layout(browser, page, 1100, "light")
    check_layout(browser, page, 360, "dark")


def test_the_first_screen_is_the_answer(earlytok, browser):
    earlytok.run("report", *DEMO, "-o", "demo.html")
    browser.show(earlytok.folder / "demo.html")
    titles = browser.evaluate(f"{SHOWN_FIGURES}.map(svg => svg.ariaLabel)")
    assert titles == ["The gain, split at a horizon of 64 tokens", "Loss by context"]
    parts = browser.evaluate(
        """[...document.querySelectorAll('body > .verdict, body > .gallery figcaption, nav')]
        .map(part => [part.textContent, part.getBoundingClientRect().bottom <= innerHeight])"""
    )
    starts = ["alibi_w512 is better", "Early-token avoidance is", "The early-token curse", "Contents"]
    for (text, is_in_view), start in zip(parts, starts, strict=True):
        assert text.startswith(start)
        assert is_in_view
    assert browser.evaluate(f"{SHOWN_TABLES}.length") == 0
    assert len(browser.evaluate("document.body.innerText").split()) < 700


@pytest.mark.parametrize("width", [1100, 360])
def test_each_link_of_the_contents_opens_its_section(browser, page, width):
    browser.show(page, width)
    titles = browser.evaluate("[...document.querySelectorAll('nav a')].map(link => link.textContent)")
    assert titles == browser.evaluate("[...document.querySelectorAll('h2')].map(title => title.textContent)")
    for number in range(len(titles)):
        section = f"document.querySelectorAll('section')[{number}]"
        assert not browser.evaluate(f"{section}.querySelector('table').checkVisibility()")
        browser.click(f"document.querySelectorAll('nav a')[{number}]")
        assert browser.evaluate(f"{section}.querySelector('table').checkVisibility()")
        assert 0 <= browser.evaluate(f"{section}.querySelector('h2').getBoundingClientRect().top") < 700
        browser.click(f"{section}.querySelector('summary')")
        assert browser.evaluate(f"{SHOWN_TABLES}.length") == 0


def test_printing_shows_everything(browser, page):
    browser.show(page, 720, "dark", media="print")
    assert browser.evaluate(f"{SHOWN_TABLES}.length") == page.read_text().count("<table>") > 10
    assert browser.evaluate(f"{SHOWN_FIGURES}.length") == len(list(page.parent.glob("*.svg")))
    assert browser.evaluate("document.documentElement.scrollWidth") <= 720
    assert brightness(browser, "body", "backgroundColor") == 255

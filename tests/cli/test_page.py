"""The HTML report in a real browser."""

import re

import pytest
from browser import CHROMIUM, Browser
from marked_up import BASELINE, CANDIDATE, DUMPS, SHOWN_DOCUMENT, write_marked_up

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")

SHOWN_FIGURES = "[...document.querySelectorAll('figure > svg')].filter(svg => svg.getClientRects().length)"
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


@pytest.fixture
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
    assert browser.evaluate("document.querySelectorAll('script, img, a, link, td *, [onerror]').length") == 0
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
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert browser.evaluate(f"{SHOWN_FIGURES}.length") == len(list(page.parent.glob("*.svg")))
    assert browser.evaluate(LABEL_FAULTS) == []
    paper, ink = brightness(browser, "body", "backgroundColor"), brightness(browser, "svg text", "fill")
    assert brightness(browser, "svg .paper", "fill") == paper
    assert (ink - paper if scheme == "dark" else paper - ink) > 180


def test_the_page_is_inert_and_readable(earlytok, browser, page):
    """One test, since a browser is slow to start."""
    earlytok.run("gate", DUMPS[0], "worse.h5", "--max-increase", "2%", "-o", "gate.html", status=1)
    check_names_stay_text(browser, earlytok.folder / "gate.html", [f"{SHOWN_DOCUMENT}0"])
    check_names_stay_text(browser, page, [BASELINE, CANDIDATE, SHOWN_DOCUMENT])
    check_values_show_on_hover(browser)
    check_layout(browser, page, 1100, "light")
    check_layout(browser, page, 360, "dark")

"""The README shows what the demo really gives, and every page links to files and headings that exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DEMO = [ROOT / "data" / f"{name}.h5" for name in ("sinusoidal_w64", "alibi_w512", "alibi_w64_s8")]
PAGES = [
    ROOT / "README.md",
    *(page for folder in ("docs", "data", "reports") for page in sorted((ROOT / folder).rglob("*.md"))),
]


def test_the_two_orders_are_the_second_pairs(earlytok):
    names = ("sinusoidal_w64", "alibi_w512", "alibi_w64", "alibi_w64_s1", "sinusoidal_w64_s1")
    result = earlytok.json("compare", *(ROOT / "data" / "two_orders" / f"{name}.h5" for name in names))
    first, other = (result[order]["early"]["share"] for order in ("terms", "other_order"))
    own = result["own_gain"]["early_share"]
    readme = " ".join((ROOT / "README.md").read_text().split())
    assert f"{first:.0%} of the gain in that order and {other:.0%} in the other" in readme
    assert f"{own:.0%} of it is early-token avoidance" in readme
    places = [result["verdict"].index(f"{share:.0%}") for share in (own, first, other)]
    assert places == sorted(places)


def test_the_headline_figures_are_the_demos(earlytok):
    readme = (ROOT / "README.md").read_text()
    table = earlytok.run("compare", *DEMO, "--table", "terms", "--format", "markdown").stdout
    assert table[table.index("|") :].strip() in readme
    for run in earlytok.json("ppl", *DEMO[:2])["runs"]:
        assert f"{run['ppl']:.2f})" in readme


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text()):
        assert anchor in anchors(page.parent / target if target else page)

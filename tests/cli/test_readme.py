"""The README shows what the demo really gives, and every page links to files and headings that exist."""

import re
from pathlib import Path

import pytest

from tests.freshness import DEMO_DUMPS

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    ROOT / "README.md",
    *(page for folder in ("docs", "data", "reports") for page in sorted((ROOT / folder).rglob("*.md"))),
]


def test_the_two_orders_are_the_second_pairs(earlytok):
    names = ("sinusoidal_w64", "alibi_w512", "alibi_w64", "alibi_w64_s1", "sinusoidal_w64_s1")
    result = earlytok.json("compare", *(ROOT / "data" / "two_orders" / f"{name}.h5" for name in names))
    first, other = (result[order]["early"]["share"] for order in ("terms", "other_order"))
    own = result["own_gain"]["early_share"]
    page = " ".join((ROOT / "data" / "README.md").read_text().split())
    assert (
        f"{first:.0%} of the gain in one order and {other:.0%} in the other"
        in (ROOT / "README.md").read_text()
    )
    assert f"{first:.0%} of the gain in that order and {other:.0%} in the other" in page
    assert f"{own:.0%} of it is early-token avoidance" in page
    places = [result["verdict"].index(f"{share:.0%}") for share in (own, first, other)]
    assert places == sorted(places)


def test_the_headline_is_the_demos_and_leads_with_the_share_that_no_order_changes(earlytok):
    readme, dumps = (ROOT / "README.md").read_text(), [ROOT / dump for dump in DEMO_DUMPS]
    table = earlytok.run("compare", *dumps, "--table", "terms", "--format", "markdown").stdout
    assert table[table.index("|") :].strip() in readme
    for run in earlytok.json("ppl", *dumps[:3])["runs"]:
        assert f"{run['ppl']:.2f}" in readme
    own = earlytok.json("compare", *dumps)["own_gain"]["early_share"]
    assert re.search(r"\d+%", readme)[0] == f"{own:.0%}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    named = re.findall(r'<a id="([^"]+)">', page.read_text())
    return {*named, *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text()):
        assert anchor in anchors(page.parent / target if target else page)


@pytest.mark.parametrize("contents", [ROOT / "README.md", ROOT / "docs" / "README.md"], ids=["front", "docs"])
def test_the_contents_list_every_page_of_the_manual(contents):
    targets = re.findall(r"\]\(([^)#]+)\)", contents.read_text())
    listed = {contents.parent / target for target in targets} | {contents}
    assert set((ROOT / "docs").glob("*.md")) - listed == set()


def test_the_first_command_is_the_one_that_the_tutorial_tests():
    command = re.search(r"earlytok run .*", (ROOT / "README.md").read_text())[0]
    assert f"```sh\n{command}\n```" in (ROOT / "docs" / "tutorial.md").read_text()


def test_the_code_names_only_pages_that_exist():
    folders = ("analyses", "include", "packaging", "src", "tests")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*")]
    sources = [ROOT / "Makefile", *(path for path in files if path.suffix in (".c", ".h", ".py", ".mk"))]
    named = {page for source in sources for page in re.findall(r"docs/[\w-]+\.md", source.read_text())}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []

"""The tutorial's commands run as written, from the install on, and give what the page shows and says."""

import re

import pytest
from freshness import FRACTION, first_difference, is_close
from tutorial import PAGE, SOURCES, follow

OUTPUT = re.compile(r"```text\n(.*?)```", re.DOTALL)
LINK = re.compile(r"!?\[[^]]*\]\([^)]*\)")


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return follow(tmp_path_factory.mktemp("checkout"))


def is_excerpt(quoted, printed):
    """Lines may be wrapped otherwise, and a fraction may differ in its last digit."""
    pieces = FRACTION.split(" ".join(quoted.split()))
    found = re.search(FRACTION.pattern.join(map(re.escape, pieces[::2])), " ".join(printed.split()))
    return bool(found) and all(map(is_close, found.groups(), pieces[1::2]))


def test_the_output_on_the_page_is_printed(steps):
    excerpts = [(quoted, step.printed) for step in steps for quoted in OUTPUT.findall(step.discussion)]
    assert len(excerpts) == len(OUTPUT.findall(PAGE.read_text())) > 0
    for quoted, printed in excerpts:
        assert is_excerpt(quoted, printed), printed


def test_the_figures_in_the_prose_are_those_of_its_step(steps):
    for step in steps:
        shown = " ".join([step.printed, *(re.sub("<[^>]*>", " ", each) for each in step.pictured.values())])
        fractions = [fraction.lstrip("-") for fraction in FRACTION.findall(shown)]
        for quoted in FRACTION.findall(LINK.sub("", OUTPUT.sub("", step.discussion))):
            assert any(len(each) == len(quoted) and is_close(each, quoted) for each in fractions), quoted


def test_the_pictures_are_current(steps):
    pictured = {picture: source for step in steps for picture, source in step.pictured.items()}
    assert pictured.keys() == SOURCES.keys()
    passages = re.sub("<[^>]*>", "", pictured.pop("pictures/passages.png"))
    assert re.search(r"1\. .*Musgroves.* 230 tokens before.*2\. .*Uppercross.*lose most", passages, re.DOTALL)
    for picture, made in pictured.items():
        kept = (PAGE.parent / picture).read_text()
        assert first_difference(made, kept) is None, "run make tutorial-pictures"

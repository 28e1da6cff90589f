"""The ALiBi slopes that a dump records take the place of the paper's."""

import h5py
import numpy as np
import pytest
from pytest import approx
from simulation import Model, lengths, save, score_windows

# As many heads as BLOOM has, whose list is longer than any name.
SLOPES = 0.3 * 0.97 ** np.arange(112)
PAPERS = 0.5 ** np.arange(1, 9)


def write(earlytok, slopes):
    save(earlytok.folder, a=score_windows(Model(seed=1), lengths(6), 64, 8))
    with h5py.File(earlytok.folder / "a.h5", "a") as file:
        file.attrs.update(position_method="alibi", heads=8, slopes=slopes)


def reported(earlytok, dump):
    return [head["slope"] for head in earlytok.json("report", dump)["slopes"]["heads"]]


@pytest.mark.parametrize("copy", [None, "b.h5", "b.csv"])
def test_a_report_has_the_recorded_slopes(earlytok, copy):
    write(earlytok, ",".join(map(str, SLOPES)))
    if copy:
        earlytok.run("convert", "a.h5", "-o", copy)
    assert reported(earlytok, copy or "a.h5") == approx(SLOPES, rel=1e-14)


def test_the_ticks_are_those_of_the_recorded_slopes(earlytok):
    def ticks(dump):
        return earlytok.run("report", dump, "--format=html").stdout.count('v-9" stroke')

    write(earlytok, "0.1,0.05")
    two, three = ticks("a.h5"), ticks("a.h5,slopes=0.1;0.07;0.05")
    assert three > two > 0
    assert ticks("a.h5,slopes=0.1;0.05;0") == two


@pytest.mark.parametrize("attribute", ["learned", "0.5,-1", ",".join(["0.5"] * 257)])
def test_an_attribute_that_is_no_list_of_slopes_is_passed_over(earlytok, attribute):
    write(earlytok, attribute)
    assert reported(earlytok, "a.h5") == approx(PAPERS)
    assert "up to 256 numbers" in earlytok.refusal("ppl", "a.h5,slopes=learned")

"""Compares a page that was just made with the committed one."""

import re
from decimal import Decimal

import pytest

# As src/build.mk has them, from the repository's root.
DEMO_DUMPS = [
    "data/novels/sinusoidal_512_seed0_w512.h5,name=sinusoidal",
    "data/novels/alibi_512_seed0_w3072.h5,name=ALiBi",
    "data/novels/alibi_512_seed0_w512.h5,name=ALiBi-window-512",
    "data/novels/alibi_512_seed0_w512_s1.h5",
    "data/novels/sinusoidal_512_seed0_w512_s1.h5",
    "data/novels/alibi_512_seed0_w3072_s384.h5",
]
FRACTION = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")


def is_close(made, kept):
    """Maths libraries differ in the last bits, which fits magnify and rounding can carry upward."""
    last_digit = 10.0 ** max(Decimal(each).as_tuple().exponent for each in (made, kept))
    return float(made) == pytest.approx(float(kept), rel=1e-5, abs=max(1e-9, 1.01 * last_digit))


def first_difference(made, kept):
    """Splitting leaves fractions at the odd places, and the text between them at the even ones."""
    pieces = zip(FRACTION.split(made), FRACTION.split(kept), strict=True)
    for place, (new, old) in enumerate(pieces):
        if new != old and not (place % 2 and is_close(new, old)):
            return new, old
    return None

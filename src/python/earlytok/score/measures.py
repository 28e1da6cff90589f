"""The numbers that the scorer can record about each prediction, beside its loss."""

from collections.abc import Sequence

from earlytok.errors import refusal

OWN_MEASURES, REFERENCE_MEASURES = ("entropy", "correct"), ("kl", "agree")
# The columns that a back end gives. The last two come only with a reference.
COLUMNS = ("nll", *OWN_MEASURES, *REFERENCE_MEASURES)
YES_OR_NO = ("correct", "agree")


def choose_measures(wanted: str | Sequence[str], has_reference: bool) -> tuple[str, ...]:
    """In the order of the columns. Text may list several, with commas between."""
    names = set(wanted.split(",") if isinstance(wanted, str) else wanted)
    for name in sorted(names):
        if name not in COLUMNS[1:]:
            raise refusal(
                f"there is no measure {name!r}", f"give {' or '.join(OWN_MEASURES)}, or a reference"
            )
        if name in REFERENCE_MEASURES and not has_reference:
            raise refusal(f"{name} compares two models", "name the other with --reference MODEL")
    names.update(REFERENCE_MEASURES if has_reference else ())
    return tuple(name for name in COLUMNS if name in names)

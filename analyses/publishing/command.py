"""What the studies' commands have in common."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import earlytok

ROOT = Path(__file__).parents[2]
DATA = ROOT / "data"


def new_parser(study: str, description: str | None) -> argparse.ArgumentParser:
    """A parser with --output, which is the study's folder of reports/ unless it is given."""
    parser = argparse.ArgumentParser(prog=f"python -m analyses.{study}", description=description)
    parser.add_argument(
        "--output", type=Path, default=ROOT / "reports" / study, help=f"the report (reports/{study})"
    )
    return parser


@contextmanager
def plain_errors() -> Iterator[None]:
    """Ends the program with a message in place of a traceback."""
    try:
        yield
    except (OSError, ValueError, earlytok.Error) as error:
        raise SystemExit(f"error: {error}") from None

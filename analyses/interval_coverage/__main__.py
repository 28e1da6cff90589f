"""python -m analyses.interval_coverage: runs the trials, and rewrites the table of coverage in a page."""

import argparse
import warnings
from pathlib import Path

from .table import GOAL, LEAST_PRINTED, table
from .texts import regimes
from .trials import Runs, Tally, run_trials

START, END = "<!-- make study-coverage writes from here -->\n", "\n<!-- to here -->"


def print_shortfalls(regime: str, tally: Tally) -> None:
    """A row of the table pools intervals, so this names each one that is under the goal by itself."""
    print(regime, flush=True)
    for name, printed in tally.printed.items():
        if printed >= LEAST_PRINTED and tally.missed[name] > (1 - GOAL) * printed:
            print(f"  {name}: {printed - tally.missed[name]} of {printed}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400, help="in each regime")
    parser.add_argument("--dumps", type=Path, default=Path("data"))
    parser.add_argument("--page", type=Path, default=Path("docs/methods.md"))
    arguments = parser.parse_args()
    page = arguments.page.read_text(encoding="utf-8")
    if START not in page or END not in page:
        parser.error(f"{arguments.page} needs the lines {START.strip()} and {END.strip()}")

    warnings.simplefilter("ignore")  # The commands warn of the few documents that the regimes are about.
    runs, tallies = Runs.load(arguments.dumps), {}
    for regime in regimes(runs.baseline.sizes()):
        tallies[regime.name] = run_trials(runs, regime, arguments.trials)
        print_shortfalls(regime.name, tallies[regime.name])

    # The trials take minutes, in which the page may have been edited.
    before, _, rest = arguments.page.read_text(encoding="utf-8").partition(START)
    arguments.page.write_text(before + START + table(tallies) + rest[rest.index(END) :], encoding="utf-8")
    print(f"wrote {arguments.page}")


if __name__ == "__main__":
    main()

"""python -m analyses.interval_coverage: runs the trials, and rewrites the table of coverage in a page."""

import argparse
import re
import warnings
from pathlib import Path

from .table import coverage_by_figure, table
from .trials import Tally, parts_by_regime, run_trials

START, END = "<!-- make study-coverage writes from here -->\n", "\n<!-- to here -->"


def print_lowest(regime: str, tally: Tally, below: float) -> None:
    print(regime)
    for name, coverage in coverage_by_figure(tally).items():
        if coverage < below:
            print(f"  {coverage:.1f}% of {tally.printed[name]}: {name}")
    print(end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="in each regime")
    parser.add_argument("--dumps", type=Path, default=Path("data"))
    parser.add_argument("--page", type=Path, default=Path("docs/methods.md"))
    parser.add_argument("--regimes", default="", help="a pattern; runs only these, and writes no table")
    parser.add_argument("--commands", default="", help="the same for the commands of commands.py")
    parser.add_argument("--below", type=float, default=94, help="names each figure that covers less, in %%")
    arguments = parser.parse_args()
    page = arguments.page.read_text(encoding="utf-8")
    if START not in page or END not in page:
        parser.error(f"{arguments.page} needs the lines {START.strip()} and {END.strip()}")

    warnings.simplefilter("ignore")  # The commands warn of the few documents that the regimes are about.
    tallies = {}
    for regime, parts in parts_by_regime(arguments.dumps).items():
        if re.search(arguments.regimes, regime):
            tallies[regime] = run_trials(parts, arguments.trials, re.compile(arguments.commands).search)
            print_lowest(regime, tallies[regime], arguments.below)
    if arguments.regimes or arguments.commands:
        return

    # The trials take minutes, in which the page may have been edited.
    before, _, rest = arguments.page.read_text(encoding="utf-8").partition(START)
    arguments.page.write_text(before + START + table(tallies) + rest[rest.index(END) :], encoding="utf-8")
    print(f"wrote {arguments.page}")


if __name__ == "__main__":
    main()

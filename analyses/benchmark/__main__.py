"""Times earlytok beside numpy, Polars and DuckDB, checks that the answers agree, and prints a table."""

import argparse
import os
import shlex
import sys
from pathlib import Path

from . import table
from .jobs import JOBS, ROOT, SECTIONS
from .timing import Bench


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m analyses.benchmark", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"all by default: {', '.join(JOBS)}")
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "bench", help="keeps the inputs")
    parser.add_argument("--scale", type=float, default=1, help="of the inputs' sizes")
    parser.add_argument("--turns", type=int, default=5, help="the fewest runs of each contender")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--cpu", action="store_true", help="go by CPU time, as on a busy machine")
    parser.add_argument("--commands", action="store_true", help="make the inputs and print the commands")
    parser.add_argument("--update", type=Path, metavar="PAGE", help="put the table in this page too")
    given = parser.parse_args()
    if unknown := set(given.jobs) - set(JOBS):
        parser.error(f"no job is called {', '.join(sorted(unknown))}")
    return given


def main() -> None:
    given = options()
    bench = Bench(given.work.resolve(), given.scale, given.turns, not given.no_peers)
    chosen = given.jobs or list(JOBS)
    # Every input is made first, so that writing one back to disk disturbs no timing.
    contests = [bench.contests(JOBS[name])[0] for name in chosen]
    os.sync()
    if given.commands:
        for contest in contests:
            for command in (contest.earlytok(), *map(contest.peer, contest.job.peers)):
                print(shlex.join(map(str, command)))
        return
    lines: list[str] = []

    def add(line: str) -> None:
        lines.append(line)
        print(line, flush=True)

    add(table.HEADER)
    for title, section in SECTIONS.items():
        jobs = [job for job in section if job.name in chosen]
        if jobs:
            add(table.heading(title))
        for job in jobs:
            add(table.row(bench.measure(job), "cpu_seconds" if given.cpu else "seconds"))
    if given.update:
        table.replace_in(given.update, lines)


if __name__ == "__main__":
    try:
        main()
    except RuntimeError as failure:
        sys.exit(str(failure))

"""The command `earlytok run`, which is also earlytok-run."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from .command_line import add_shared_options, new_parser, positive, printable, run_command, say

EXAMPLE = """example:
  earlytok run EleutherAI/pythia-70m 'EleutherAI/pythia-70m,rope=linear:2,name=stretched' \\
      --text books/ --windows 2048,4096 -o out

The first model at the shortest window is the baseline, and the second at the longest is the candidate.
Give the command again to go on after a stop, or with more models or windows: nothing is scored twice."""


def window_list(text: str) -> list[int]:
    return [positive(each) for each in text.split(",")]


def parser() -> argparse.ArgumentParser:
    result = new_parser("earlytok run", "Score models on a text at several windows, and report.", EXAMPLE)
    add = result.add_argument
    add("models", metavar="MODEL", nargs="+", help="a name on the Hub or a folder, with any ,key=value")
    add(
        "--text",
        required=True,
        action="append",
        metavar="DATA",
        help="a text, JSONL, Parquet or Arrow file, a folder or a data set; give it again for more",
    )
    add("-o", "--output", required=True, type=Path, metavar="FOLDER", help="for the report and the dumps")
    add("--windows", type=window_list, metavar="L,L...", help="default: what the configuration suggests")
    add("--exact", action="store_true", help="score every sliding window, in place of one in nine")
    add("--dry-run", action="store_true", help="print the cost, and score nothing")
    add_shared_options(result)

    # run() passes every keyword that it does not know to the report.
    add = result.add_argument_group("the report").add_argument
    add("--horizon", type=positive, metavar="K", help="context beyond K counts as long range")
    add("--bins", metavar="log2|WIDTH|EDGES", help="the bins of context")
    add("--axis", metavar="log|linear", help="the scale of the figures' axis of context or window")
    add("--range", metavar="LOW,HIGH", help="the part of that axis to draw")
    add("--figures", metavar="pdf|png|pdf,png", help="write each figure in these formats too")
    add("--show", type=int, metavar="N", help="quote the N passages that gain most, and that lose most")
    add("--confidence", metavar="LEVEL", help="of every interval (default: 95%%)")
    add("--threads", type=positive, metavar="N", help="for the analyses")
    return result


def main(words: Sequence[str] | None = None) -> int:
    return run_command(parser(), _run, words)


def _run(arguments: argparse.Namespace) -> None:
    from .score import run

    options = dict(vars(arguments))
    models, metadata = options.pop("models"), dict(options.pop("set"))
    result = run(*models, metadata=metadata, distributed=True, **options)
    if result is None:
        return
    for finding in result.findings:
        say(finding)
    if not arguments.quiet:
        print(printable(result.get("verdict", "")))
        print(f"Wrote report.md, report.html, the tables, the figures and the dumps to {arguments.output}")


if __name__ == "__main__":
    sys.exit(main())

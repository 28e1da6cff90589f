"""Split every gain that the ALiBi paper's published perplexities allow, and redraw its figures."""

import argparse
from pathlib import Path

from .report import write_report


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m analyses.paper_tables", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("reports/paper_tables"), help="(%(default)s)")
    write_report(parser.parse_args().output)


if __name__ == "__main__":
    main()

"""Score GPT-2 on long documents, unless the work folder has the dumps already, and write the report."""

import argparse
from pathlib import Path

import earlytok

from analyses.estimator_coverage import gpt2

from .report import write_report


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m analyses.pretrained", description=__doc__)
    add = parser.add_argument
    add("--work", type=Path, default=Path("build/gpt2"), help="the dumps (%(default)s)")
    add("--output", type=Path, default=Path("reports/pretrained"), help="the report (%(default)s)")
    add(
        "--documents",
        type=int,
        default=gpt2.DOCUMENTS_A_DOMAIN,
        help="of each domain, when the work folder has no dumps yet (%(default)s)",
    )
    options = parser.parse_args()
    try:
        write_report(*gpt2.dumps(options.work, options.documents), options.output)
    except (OSError, earlytok.Error) as error:
        raise SystemExit(f"error: {error}") from None


if __name__ == "__main__":
    main()

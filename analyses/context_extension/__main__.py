"""Write the report on pythia-70m's context extensions from stored dumps or, with --score, from new ones."""

from pathlib import Path

from analyses.publishing.command import new_parser, plain_errors

from . import runs
from .report import write_report

if __name__ == "__main__":
    parser = new_parser("context_extension", __doc__)
    parser.add_argument("--score", type=Path, metavar="FOLDER", help="have earlytok run write to this folder")
    options = parser.parse_args()
    with plain_errors():
        write_report(runs.make_dumps(options.score) if options.score else runs.STORED, options.output)

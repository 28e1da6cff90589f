"""Write the report on GPT-2 from its stored dumps or, with --score, from new ones."""

from pathlib import Path

from analyses.publishing.command import new_parser, plain_errors

from . import gpt2
from .report import write_report


def main() -> None:
    parser = new_parser("pretrained", __doc__)
    add = parser.add_argument
    add("--score", type=Path, metavar="FOLDER", help="make any dumps that this folder lacks")
    add(
        "--documents",
        type=int,
        default=gpt2.DOCUMENTS_A_DOMAIN,
        help="of each domain, with --score (%(default)s)",
    )
    options = parser.parse_args()
    with plain_errors():
        if options.score:
            from .score import make_dumps  # Only scoring needs torch.

            make_dumps(options.score, [gpt2.LONG, gpt2.SAMPLE], options.documents)
        write_report(options.score or gpt2.STORED, options.output)


if __name__ == "__main__":
    main()

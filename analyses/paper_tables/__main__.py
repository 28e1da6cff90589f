"""Split every gain that the ALiBi paper's published perplexities allow, and redraw its figures."""

from analyses.publishing.command import new_parser, plain_errors

from .report import write_report

if __name__ == "__main__":
    options = new_parser("paper_tables", __doc__).parse_args()
    with plain_errors():
        write_report(options.output)

"""The command `earlytok score`, which is also earlytok-score."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from .command_line import add_shared_options, new_parser, options_for, positive, run_command, say
from .errors import refusal

EXAMPLE = """example:
  earlytok score gpt2 book.txt --window 1024 --horizon 128 --sample -o run.h5
  earlytok report run_w128.h5 run.h5 run_w128_sample.h5 -o report

A run that was stopped goes on where it was when the command is given again. Under
`torchrun --nproc-per-node N --no-python earlytok score ...` the output is a folder of shards."""


def parser() -> argparse.ArgumentParser:
    result = new_parser("earlytok score", "Write a causal model's loss on each token as a dump.", EXAMPLE)
    add = result.add_argument
    add("model", metavar="MODEL", help="a name on the Hugging Face Hub or a folder, with any ,key=value")
    add("texts", metavar="DATA", nargs="+", help="text, JSONL, Parquet or Arrow files, folders or data sets")
    add("-o", "--output", required=True, type=Path, metavar="RUN.h5", help="the dump to write")
    add("--window", required=True, type=positive, metavar="L", help="the largest context")
    add("--stride", type=positive, metavar="S", help="the distance between windows (default: L)")
    add("--horizon", type=positive, metavar="K", help="also write what a split against window K needs")
    add("--sample", action="store_true", help="score one sliding window in nine: at K if given, else at L")
    add("--all-positions", action="store_true", help="keep every score of overlapping windows")
    add_shared_options(result)
    return result


def main(words: Sequence[str] | None = None) -> int:
    return run_command(parser(), _score, words)


def _score(arguments: argparse.Namespace) -> None:
    from .score import read_texts, score
    from .score.corpus import Selection
    from .score.measures import choose_measures
    from .score.opening import open_model
    from .score.single import wanted_dumps
    from .score.sources import check_apart
    from .score.spec import Settings

    check_apart(arguments.texts, arguments.output)
    if arguments.output.suffix.lower() not in ("", ".h5", ".hdf5"):
        raise refusal("the scorer writes HDF5", "end the name in .h5", file=arguments.output)
    protocol = {
        name: vars(arguments)[name] for name in ("window", "stride", "horizon", "sample", "all_positions")
    }
    # Mistakes in these, and missing files, are told before the seconds that torch takes to load.
    wanted_dumps(arguments.output, **protocol)
    choose_measures(arguments.measure, arguments.reference is not None)
    texts = read_texts(arguments.texts, arguments.field, arguments.group_field, arguments.articles)
    settings = Settings(**options_for(Settings, arguments))
    model = open_model(arguments.model, settings)
    dumps = score(
        model,
        None,
        texts,
        arguments.output,
        bos=arguments.bos,
        measure=arguments.measure,
        reference=None if arguments.reference is None else open_model(arguments.reference, settings),
        metadata=dict(arguments.set),
        progress=not arguments.quiet,
        distributed=True,
        **protocol,
        **options_for(Selection, arguments),
    )
    if arguments.quiet or os.environ.get("RANK", "0") != "0":
        return
    if arguments.sample and arguments.horizon is None:
        say(f"wrote {dumps[0]}. Give it to report, compare or windows after the runs that it adds to.")
        return
    say(f"wrote {', '.join(map(str, dumps))}. For a report:")
    is_beyond_training = (arguments.horizon or 0) > (model.limits.train_length or sys.maxsize)
    options = ["--horizon", str(arguments.horizon)] if is_beyond_training else []
    print(shlex.join(["earlytok", "report", *map(str, dumps), *options, "-o", "report"]))


if __name__ == "__main__":
    sys.exit(main())

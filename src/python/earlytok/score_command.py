"""The earlytok-score command. It imports torch only once its arguments are known to be good."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .errors import Error, refusal

EXAMPLE = """example:
  earlytok-score gpt2 book.txt --window 1024 --horizon 128 -o run.h5
  earlytok report run_w128.h5 run.h5 run_w128_s16.h5 --model gpt2 -o report

A run that was stopped goes on where it was when the command is given again. Under
`torchrun --nproc-per-node N --no-python earlytok-score ...` the output is a folder of shards."""


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) <= 2_000_000_000):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 2000000000")
    return int(text)


def pair(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not key or not value or key in ("window", "stride"):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE with a key other than window or stride")
    return key, value


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        prog="earlytok-score",
        description="Write a transformers causal model's loss on each token as an earlytok dump.",
        epilog=EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = result.add_argument
    add("model", metavar="MODEL", help="a name on the Hugging Face Hub, or a folder")
    add("texts", metavar="TEXT", nargs="+", help="text files (one document each), JSONL files or folders")
    add("-o", "--output", required=True, type=Path, metavar="RUN.h5", help="the dump to write")
    add("--window", required=True, type=positive, metavar="L", help="the largest context")
    add("--stride", type=positive, metavar="S", help="the distance between windows (default: L)")
    add("--horizon", type=positive, metavar="K", help="also write what a measured split against K needs")
    add("--all-positions", action="store_true", help="keep every score of overlapping windows")
    add(
        "--bos",
        choices=("auto", "document", "window", "none"),
        default="auto",
        help="where a start token goes (default: window if the tokenizer adds one itself, else document)",
    )
    add("--field", default="text", metavar="NAME", help="the JSONL field that holds the text (default: text)")
    add("--group-field", metavar="NAME", help="the JSONL field that holds a domain label")
    add("--max-tokens", type=positive, metavar="N", help="score only the first N tokens of each document")
    add("--batch-tokens", type=positive, metavar="N", help="inputs a batch (default: 1024, on a GPU 16384)")
    add("--device", help="a torch device (default: a GPU if there is one)")
    add(
        "--dtype",
        choices=("float32", "bfloat16", "float16", "auto"),
        help="of the model (default: float32 on a CPU, else auto, which is the checkpoint's)",
    )
    add("--revision", help="a branch, tag or commit of the model")
    add("--tokenizer", metavar="NAME", help="if not the model's own")
    add("--trust-remote-code", action="store_true", help="let the model's repository run its own code")
    add("--set", type=pair, action="append", default=[], metavar="KEY=VALUE", help="record run metadata")
    add("-q", "--quiet", action="store_true", help="show no progress and no summary")
    return result


def main(words: Sequence[str] | None = None) -> int:
    arguments = parser().parse_intermixed_args(words)
    try:
        run(arguments)
    except KeyboardInterrupt:
        say("stopped; give the same command again to go on")
        return 130
    except ModuleNotFoundError as error:
        say(f"{error}; install the scorer's needs with pip install 'earlytok[score]'")
        return 2
    except Error as error:
        say(str(error))
        return 2
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 2
    return 0


def say(message: str) -> None:
    printable = "".join(each if each.isprintable() else " " for each in message)
    print(f"earlytok-score: {printable}", file=sys.stderr)


def run(arguments: argparse.Namespace) -> None:
    for text in arguments.texts:
        os.stat(text)
        if arguments.output.exists() and arguments.output.samefile(text):
            raise refusal("this is both an input and the output", "give -o another name", file=text)
        if Path(text).resolve() in arguments.output.resolve().parents:
            raise refusal("the output would lie among the texts", "give -o another folder", file=text)
    if arguments.output.suffix.lower() not in ("", ".h5", ".hdf5"):
        raise refusal("the scorer writes HDF5", "end the name in .h5", file=arguments.output)

    from .score import job, read_texts
    from .score.opening import open_model
    from .score.spec import Settings
    from .score.windows import Protocol

    protocol = Protocol(arguments.window, arguments.stride or arguments.window, arguments.all_positions)
    job.plan_runs(arguments.output, protocol, arguments.horizon)
    texts = list(read_texts(arguments.texts, arguments.field, arguments.group_field))
    settings = Settings(
        device=arguments.device,
        dtype=arguments.dtype,
        revision=arguments.revision,
        tokenizer=arguments.tokenizer,
        trust_remote_code=arguments.trust_remote_code,
        batch_tokens=arguments.batch_tokens,
        quiet=arguments.quiet,
    )
    model = open_model(arguments.model, settings)
    dumps = job.score(
        model,
        None,
        texts,
        arguments.output,
        window=protocol.window,
        stride=protocol.stride,
        horizon=arguments.horizon,
        all_positions=arguments.all_positions,
        bos=arguments.bos,
        max_tokens=arguments.max_tokens,
        metadata=dict(arguments.set),
        progress=not arguments.quiet,
    )
    if not arguments.quiet and os.environ.get("RANK", "0") == "0":
        say(f"wrote {', '.join(map(str, dumps))}. For a report:")
        print(shlex.join(report_command(dumps, model, arguments.horizon)))


def report_command(dumps: Sequence[Path], model: Any, horizon: int | None) -> list[str]:
    options = []
    if horizon is not None:
        # Rounding in 16 bits, or rescaled positions, would make the runs look like different models.
        options += ["--model", Path(model.name).absolute().name]
        if horizon > (model.limits.train_length or horizon):
            options += ["--horizon", str(horizon)]
    return ["earlytok", "report", *map(str, dumps), *options, "-o", "report"]


if __name__ == "__main__":
    sys.exit(main())

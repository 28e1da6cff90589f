"""What `earlytok run` and `earlytok score` share. Help and bad usage load nothing heavy."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

from .errors import Error

# The extra that brings each package, where that is not `score`.
EXTRAS = {"datasets": "datasets"}


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) <= 2_000_000_000):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 2000000000")
    return int(text)


def pair(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not key or not value or key in ("window", "stride"):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE with a key other than window or stride")
    return key, value


def new_parser(name: str, description: str, epilog: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=name,
        description=description,
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--set", type=pair, action="append", default=[], metavar="KEY=VALUE", help="record run metadata")
    add("-q", "--quiet", action="store_true", help="show no progress and no summary")

    add = parser.add_argument_group("the text").add_argument
    add("--field", metavar="NAME", help="the field to score (default: text, else messages, else input_ids)")
    add("--group-field", metavar="NAME", help="the field that holds a domain label")
    add("--articles", action="store_true", help="join WikiText's lines into articles")
    add("--turns", choices=("all", "assistant"), default="all", help="of conversations (default: all)")
    add("--max-bytes", type=positive, metavar="N", help="keep only the first N bytes of each document")
    add("--min-tokens", type=positive, metavar="N", help="leave out documents with fewer than N tokens")
    add("--max-tokens", type=positive, metavar="N", help="score only the first N tokens of each document")
    add("--max-documents", type=positive, metavar="N", help="score only the first N documents that are left")
    add(
        "--bos",
        choices=("auto", "document", "window", "none"),
        default="auto",
        help="where a start token goes (default: window if the tokenizer adds one itself, else document)",
    )

    add = parser.add_argument_group("other measures").add_argument
    add("--measure", default=(), metavar="entropy,correct", help="record either or both beside each loss")
    add("--reference", metavar="MODEL", help="record kl and agree against this model, as for a quantisation")

    add = parser.add_argument_group("the model").add_argument
    add("--batch-tokens", type=positive, metavar="N", help="inputs a batch (default: 1024, on a GPU 16384)")
    add("--device", help="a torch device (default: a GPU if there is one)")
    add(
        "--dtype",
        choices=("float32", "bfloat16", "float16", "auto"),
        help="of the model (default: float32 on a CPU, else auto, which is the checkpoint's)",
    )
    add("--server", metavar="URL", help="score at this OpenAI-style server, such as vLLM or SGLang")
    add("--revision", help="a branch, tag or commit of the model")
    add("--tokenizer", metavar="NAME", help="if not the model's own")
    add("--trust-remote-code", action="store_true", help="let the model's repository run its own code")


def options_for(kind: Any, arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments that are fields of this dataclass."""
    return {each.name: getattr(arguments, each.name) for each in fields(kind) if each.name in arguments}


def run_command(
    parser: argparse.ArgumentParser, action: Callable[[argparse.Namespace], None], words: Sequence[str] | None
) -> int:
    """Returns the exit status, after saying what went wrong."""
    arguments = parser.parse_intermixed_args(words)
    try:
        action(arguments)
    except KeyboardInterrupt:
        say("stopped; give the same command again to go on")
        return 130
    except ModuleNotFoundError as error:
        say(f"{error}; install it with pip install 'earlytok[{EXTRAS.get(error.name or '', 'score')}]'")
        return 2
    except Error as error:
        say(str(error))
        return 2
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 2
    return 0


def say(message: str) -> None:
    print(f"earlytok: {printable(message)}", file=sys.stderr)


def printable(text: str) -> str:
    """Names from users' files must not steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in text)

"""Write the report from the stored dumps or, with --train, train and score the models and report on those."""

import argparse
import hashlib
from dataclasses import fields, replace
from pathlib import Path

from analyses.publishing.command import new_parser, plain_errors

from .dumps import NOVELS, Dumps
from .perspective import stored_page
from .recipe import PRESETS, Recipe
from .report import trained_page

# Each number in a recipe is an option.
SETTINGS = {field.name: field.type for field in fields(Recipe) if field.type in (int, float)}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = new_parser("position_methods", __doc__)
    add = parser.add_argument
    add(
        "--train", type=Path, metavar="TEXTS", help="a folder of .txt files; the report goes beside the dumps"
    )
    add = parser.add_argument_group("with --train").add_argument
    add("--preset", choices=PRESETS, help="the recipe (paper)")
    add("--work", type=Path, default=Path("build/position_methods"), help="the dumps (%(default)s)")
    add("--device", help="PyTorch's name for it (a GPU if there is one)")
    add("--threads", type=positive, default=1, help="on the CPU (%(default)s)")
    for name, kind in SETTINGS.items():
        values = ", ".join(f"{preset}: {getattr(recipe, name)}" for preset, recipe in PRESETS.items())
        add(f"--{name.replace('_', '-')}", type=positive if kind is int else float, metavar="N", help=values)

    options = parser.parse_args()
    options.changes = {name: value for name in SETTINGS if (value := getattr(options, name)) is not None}
    if options.train is None and (options.preset or options.changes):
        parser.error("the stored dumps have one recipe; give --train TEXTS to run another")
    if options.train and options.output == parser.get_default("output"):
        options.output = None
    return options


def train_and_report(options: argparse.Namespace) -> None:
    from .score import make_dumps  # Only training needs torch.

    preset = options.preset or "paper"
    recipe = replace(PRESETS[preset], **options.changes)
    # Each recipe and folder of texts has its own dumps, so a trial run is never taken for a full one.
    digest = hashlib.sha256(repr((recipe, options.train.resolve())).encode()).hexdigest()
    dumps = Dumps(recipe, options.work / f"{preset}_{digest[:8]}")
    make_dumps(recipe, options.train, dumps.folder, options.device, options.threads)
    trained_page(dumps).write(options.output or dumps.folder / "report")


def main() -> None:
    options = parse_options()
    with plain_errors():
        if options.train:
            train_and_report(options)
        else:
            stored_page(NOVELS).write(options.output)


if __name__ == "__main__":
    main()

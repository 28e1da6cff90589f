"""Train the models, score them and write the report. A rerun does only what the work folder lacks."""

import argparse
import shutil
from pathlib import Path

import earlytok
import torch

from .corpus import HELD_OUT_DOCUMENTS
from .cost import training_costs
from .design import MAIN_PAIR, Design
from .hardware import default_device, tune_cpu
from .recipe import FULL_RECIPE, MODELS, Recipe
from .report import write_report
from .score import score_runs
from .train import train_models

PAPER_LENGTH, PAPER_WINDOW = 512, 3072


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m analyses.position_methods", description=__doc__)
    add = parser.add_argument
    add("--work", type=Path, default=Path("build/position_methods"), help="models and dumps (%(default)s)")
    add("--output", type=Path, default=Path("reports/position_methods"), help="the report (%(default)s)")
    add("--demo", type=Path, metavar="FOLDER", help="copy the three demo dumps here, such as data")
    add(
        "--lengths",
        nargs="+",
        choices=("small", "paper"),
        help="small: every model at 64, scored to 512. paper: the main pair at 512, scored to 3072, reported "
        "in the subfolder paper_lengths. The default is small, and on a GPU both",
    )
    add("--device", type=torch.device, default=default_device(), help="PyTorch's name (a GPU if present)")
    add("--threads", type=count, default=1, help="CPU threads (%(default)s)")
    add("--steps", type=count, default=FULL_RECIPE.steps, help="training steps a model (%(default)s)")
    add("--seeds", type=count, choices=(1, 2, 3), default=3, help="of the main pair (%(default)s)")
    add("--documents", type=count, default=HELD_OUT_DOCUMENTS, help="of each domain, at most %(default)s")
    options = parser.parse_args()
    options.lengths = options.lengths or ["small"] + ["paper"] * (options.device.type == "cuda")
    if options.demo and "small" not in options.lengths:
        parser.error("the demo dumps come from --lengths small")
    return options


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def run(options: argparse.Namespace) -> None:
    models = tuple((name, seed) for name, seed in MODELS if seed < options.seeds)
    documents = min(options.documents, HELD_OUT_DOCUMENTS)
    if "small" in options.lengths:
        design = Design(options.work, Recipe(options.steps), models, documents=documents)
        _prepare(design, options.device)
        write_report(design, training_costs(design, options.device), options.output)
        if options.demo:
            options.demo.mkdir(parents=True, exist_ok=True)
            for each in design.demo():
                shutil.copyfile(design.dump(each), options.demo / f"{each.name}.h5")
    if "paper" in options.lengths:
        pair = tuple(model for model in models if model[0] in MAIN_PAIR)
        recipe = Recipe(options.steps, PAPER_LENGTH)
        design = Design(options.work, recipe, pair, PAPER_WINDOW // PAPER_LENGTH, documents)
        _prepare(design, options.device)
        write_report(design, [], options.output / "paper_lengths")


def _prepare(design: Design, device: torch.device) -> None:
    train_models(design.work, design.recipe, device, design.models)
    score_runs(design, design.runs(), device)


def main() -> None:
    options = parse_options()
    tune_cpu(options.threads)
    try:
        run(options)
    except (OSError, earlytok.Error) as error:
        raise SystemExit(f"error: {error}") from None


if __name__ == "__main__":
    main()

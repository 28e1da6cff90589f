"""Train the study's models. A rerun skips finished ones and resumes an interrupted one.

Usage: python -m analyses.position_methods.train [options]
"""

import argparse
import statistics
import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor

from .corpus import load_corpus
from .files import atomic_path
from .hardware import default_device, has_native_bfloat16, tune_cpu
from .model import LanguageModel
from .recipe import FULL_RECIPE, MODELS, TOKENS_PER_STEP, Recipe
from .step import make_optimizer, take_step
from .store import TrainingRecord, save_model, weights_path

DEFAULT_WORK = Path("build/position_methods")
CHECKPOINT_STEPS = 250


def train_models(
    work: Path, recipe: Recipe, device: torch.device, models: Iterable[tuple[str, int]] = MODELS
) -> None:
    """Train each (name, seed) that the work folder does not hold yet."""
    tokens = load_corpus(work).training_tokens.to(device)
    for name, seed in models:
        path = weights_path(work, name, seed, recipe)
        if path.exists():
            print(f"{name} seed {seed}: already trained", flush=True)
        else:
            _train_model(path, name, seed, recipe, tokens)


def _train_model(path: Path, name: str, seed: int, recipe: Recipe, tokens: Tensor) -> None:
    length = recipe.train_length(name)
    torch.manual_seed(seed)
    model = LanguageModel(name, length).to(tokens.device)
    optimizer = make_optimizer(model)
    # Drawn in advance, so a resumed run sees the batches that an unbroken one would.
    starts = torch.randint(len(tokens) - length, (recipe.steps, TOKENS_PER_STEP // length)).to(tokens.device)
    all_windows = tokens.unfold(0, length + 1, 1)

    checkpoint = path.with_suffix(".checkpoint")
    if checkpoint.exists():
        record = _restore(checkpoint, model, optimizer)
    else:
        record = TrainingRecord(tokens.device.type, has_native_bfloat16(tokens.device))

    while record.steps_done < recipe.steps:
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        losses = []
        for step in range(record.steps_done, min(record.steps_done + CHECKPOINT_STEPS, recipe.steps)):
            for group in optimizer.param_groups:
                group["lr"] = recipe.learning_rate(step)
            losses.append(take_step(model, optimizer, all_windows[starts[step]]))
        record.steps_done += len(losses)
        record.cpu_seconds += time.process_time() - cpu_start
        record.wall_seconds += time.perf_counter() - wall_start
        record.losses.append(statistics.fmean(losses))
        _save_checkpoint(checkpoint, model, optimizer, record)
        print(
            f"{name} seed {seed}: step {record.steps_done}/{recipe.steps}, "
            f"loss {record.losses[-1]:.4f}, {record.cpu_seconds:.0f} CPU seconds",
            flush=True,
        )
    save_model(path, model, record)
    checkpoint.unlink()


def _save_checkpoint(
    path: Path, model: LanguageModel, optimizer: torch.optim.Optimizer, record: TrainingRecord
) -> None:
    state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "record": asdict(record)}
    with atomic_path(path) as temporary:
        torch.save(state, temporary)


def _restore(path: Path, model: LanguageModel, optimizer: torch.optim.Optimizer) -> TrainingRecord:
    state = torch.load(path, map_location="cpu")
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])
    return TrainingRecord(**state["record"])


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the position-method models, resuming earlier work.")
    parser.add_argument("--work", type=Path, default=DEFAULT_WORK, help="work folder (%(default)s)")
    parser.add_argument("--steps", type=int, default=FULL_RECIPE.steps, help="steps a model (%(default)s)")
    parser.add_argument("--length", type=int, default=FULL_RECIPE.length, help="train length (%(default)s)")
    parser.add_argument("--device", default=default_device(), help="PyTorch device (a GPU if present)")
    parser.add_argument("--threads", type=int, default=1, help="CPU threads (%(default)s)")
    parser.add_argument("--only", nargs="+", choices=sorted(dict(MODELS)), help="train only these methods")
    options = parser.parse_args()
    models = [(name, seed) for name, seed in MODELS if not options.only or name in options.only]
    try:
        tune_cpu(options.threads)
        train_models(
            options.work, Recipe(options.steps, options.length), torch.device(options.device), models
        )
    except (OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()

"""Train the study's models. A rerun skips finished ones and resumes an interrupted one."""

import statistics
import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor

from .corpus import load_corpus
from .files import atomic_path
from .hardware import has_native_bfloat16
from .model import LanguageModel
from .recipe import TOKENS_PER_STEP, Recipe
from .step import make_optimizer, take_step
from .store import TrainingRecord, save_model, weights_path

CHECKPOINT_STEPS = 250


def train_models(work: Path, recipe: Recipe, device: torch.device, models: Iterable[tuple[str, int]]) -> None:
    """Train each (name, seed) that the work folder does not hold yet."""
    tokens = load_corpus(work).training_tokens.to(device)
    for name, seed in models:
        path = weights_path(work, name, seed, recipe)
        if not path.exists():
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

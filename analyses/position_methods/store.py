"""Trained models and their training records in the work folder."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch

from .files import atomic_path
from .model import LanguageModel
from .recipe import FULL_RECIPE, Recipe


@dataclass
class TrainingRecord:
    device: str
    bfloat16: bool
    steps_done: int = 0
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    losses: list[float] = field(default_factory=list)  # the mean between one checkpoint and the next


def weights_path(work: Path, name: str, seed: int, recipe: Recipe = FULL_RECIPE) -> Path:
    """Where a model lies. The file exists only once its training has finished."""
    return work / recipe.name / f"{name}_seed{seed}.pt"


def save_model(path: Path, model: LanguageModel, record: TrainingRecord) -> None:
    with atomic_path(path.with_suffix(".json")) as temporary:
        temporary.write_text(json.dumps(asdict(record), indent=2) + "\n")
    with atomic_path(path) as temporary:
        torch.save(model.state_dict(), temporary)


def load_model(
    work: Path, name: str, seed: int, recipe: Recipe = FULL_RECIPE, device: torch.device | str = "cpu"
) -> LanguageModel:
    model = LanguageModel(name, recipe.train_length(name))
    model.load_state_dict(torch.load(weights_path(work, name, seed, recipe), map_location="cpu"))
    return model.to(device).eval()


def load_record(work: Path, name: str, seed: int, recipe: Recipe = FULL_RECIPE) -> TrainingRecord:
    path = weights_path(work, name, seed, recipe).with_suffix(".json")
    return TrainingRecord(**json.loads(path.read_text()))

"""The training loop."""

import math

import torch
from torch import Tensor, nn

from .hardware import has_native_bfloat16
from .model import LanguageModel
from .recipe import Recipe

WARMUP_SHARE = 0.1
MAX_GRADIENT_NORM = 1.0
STEPS_A_MESSAGE = 250


def train(recipe: Recipe, method: str, length: int, seed: int, tokens: Tensor) -> LanguageModel:
    """Trains on the device that holds the tokens. Models of one seed and length see the same batches."""
    torch.manual_seed(seed)
    model = LanguageModel(recipe, method, length).to(tokens.device)
    optimizer = _optimizer(model, recipe)
    starts = torch.randint(len(tokens) - length, (recipe.steps, recipe.step_tokens // length))
    windows = tokens.unfold(0, length + 1, 1)
    for step, batch in enumerate(starts.to(tokens.device), start=1):
        for group in optimizer.param_groups:
            group["lr"] = recipe.peak_rate * _one_cycle((step - 0.5) / recipe.steps)
        with torch.autocast(tokens.device.type, torch.bfloat16, enabled=has_native_bfloat16(tokens.device)):
            loss = model(windows[batch]).mean()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM, error_if_nonfinite=True)
        optimizer.step()
        optimizer.zero_grad()
        if step % STEPS_A_MESSAGE == 0 or step == recipe.steps:
            print(f"{method} at {length}, seed {seed}: step {step}, loss {loss.item():.3f}", flush=True)
    return model.eval()


def _optimizer(model: LanguageModel, recipe: Recipe) -> torch.optim.AdamW:
    # Decay would pull learned slopes and T5 biases towards values that the data did not choose.
    decayed: list[Tensor] = []
    exempt: list[Tensor] = []
    for name, parameter in model.named_parameters():
        is_matrix = parameter.ndim == 2 and not name.startswith("position.")
        (decayed if is_matrix else exempt).append(parameter)
    groups = [{"params": decayed}, {"params": exempt, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, betas=(0.9, recipe.beta2), weight_decay=recipe.weight_decay, fused=True)


def _one_cycle(progress: float) -> float:
    """The share of the peak learning rate: a linear rise, then a cosine fall to zero."""
    if progress < WARMUP_SHARE:
        return progress / WARMUP_SHARE
    return (1 + math.cos(math.pi * (progress - WARMUP_SHARE) / (1 - WARMUP_SHARE))) / 2

"""One optimiser step, shared by training and by the measurement of its cost."""

import torch
from torch import Tensor, nn

from .hardware import has_native_bfloat16
from .model import LanguageModel
from .recipe import MAX_GRADIENT_NORM, PEAK_LEARNING_RATE, WEIGHT_DECAY


def make_optimizer(model: LanguageModel) -> torch.optim.AdamW:
    # Decay would pull learned slopes and T5 biases towards values that the data did not choose.
    decayed: list[Tensor] = []
    exempt: list[Tensor] = []
    for name, parameter in model.named_parameters():
        is_matrix = parameter.ndim == 2 and not name.startswith("position.")
        (decayed if is_matrix else exempt).append(parameter)
    groups = [{"params": decayed, "weight_decay": WEIGHT_DECAY}, {"params": exempt, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, lr=PEAK_LEARNING_RATE, fused=True)


def training_loss(model: LanguageModel, windows: Tensor) -> Tensor:
    with torch.autocast(windows.device.type, torch.bfloat16, enabled=has_native_bfloat16(windows.device)):
        return model.losses(windows).mean()


def take_step(model: LanguageModel, optimizer: torch.optim.Optimizer, windows: Tensor) -> float:
    """Update the model on a batch of windows and return its loss before the update."""
    optimizer.zero_grad()
    loss = training_loss(model, windows)
    torch.autograd.backward(loss)
    nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM, error_if_nonfinite=True)
    optimizer.step()
    return loss.item()

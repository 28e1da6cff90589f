"""What a training token costs at each length, for the claim that training short is cheaper."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

from .corpus import VOCABULARY_SIZE
from .model import LanguageModel
from .recipe import TOKENS_PER_STEP
from .step import make_optimizer, take_step, training_loss

WARMUP_STEPS = 2


@dataclass(frozen=True)
class TrainingCost:
    length: int
    seconds_per_token: list[float]  # one value for each timed step, so that an interval can be given
    activation_bytes_per_token: float


def measure_costs(
    name: str, lengths: Iterable[int], device: torch.device, timed_steps: int = 20
) -> list[TrainingCost]:
    """Measure an untrained model on random tokens, in batches as near the recipe's size as fit."""
    return [_measure(name, length, device, timed_steps) for length in lengths]


def _measure(name: str, length: int, device: torch.device, timed_steps: int) -> TrainingCost:
    model = LanguageModel(name, length).to(device)
    optimizer = make_optimizer(model)
    windows = torch.randint(VOCABULARY_SIZE, (max(1, TOKENS_PER_STEP // length), length + 1), device=device)
    tokens = len(windows) * length
    # Process time leaves out other work on the machine, but does not see a GPU.
    clock = time.process_time if device.type == "cpu" else time.perf_counter
    seconds = []
    for _ in range(WARMUP_STEPS + timed_steps):
        start = clock()
        take_step(model, optimizer, windows)
        seconds.append((clock() - start) / tokens)
    return TrainingCost(length, seconds[WARMUP_STEPS:], _activation_bytes(model, windows) / tokens)


def _activation_bytes(model: LanguageModel, windows: Tensor) -> int:
    """The bytes that autograd keeps for the backward pass, less the parameters themselves.

    Under autocast this includes the weights' bfloat16 copies, which are the same at every length.
    """
    saved = {}

    def note(tensor: Tensor) -> Tensor:
        # Keyed by storage, so that views of one buffer count once.
        storage = tensor.untyped_storage()
        saved[storage.data_ptr()] = storage
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        training_loss(model, windows)
    parameters = {parameter.untyped_storage().data_ptr() for parameter in model.parameters()}
    return sum(storage.nbytes() for address, storage in saved.items() if address not in parameters)

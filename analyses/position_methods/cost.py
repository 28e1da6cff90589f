"""What a training token costs at each length, for the claim that training short is cheaper."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import torch
from torch import Tensor

from .corpus import VOCABULARY_SIZE
from .design import Design
from .files import atomic_path
from .model import LanguageModel
from .recipe import TOKENS_PER_STEP
from .step import make_optimizer, take_step, training_loss

WARMUP_STEPS = 2
TIMED_STEPS = 20
# Of 20 sorted values, the 6th from each end hold the median between them 96% of the time.
MEDIAN_RANK = 6


@dataclass(frozen=True)
class TrainingCost:
    length: int
    seconds_per_token: list[float]  # one value for each timed step, so that an interval can be given
    activation_bytes_per_token: float


def training_costs(design: Design, device: torch.device) -> list[TrainingCost]:
    """ALiBi's cost at each of the design's windows. It is measured once, and kept in the work folder."""
    path = design.work / design.recipe.name / "cost.json"
    if not path.exists():
        costs = _measure(design.windows, device)
        with atomic_path(path) as temporary:
            temporary.write_text(json.dumps([asdict(cost) for cost in costs]))
    return [TrainingCost(**cost) for cost in json.loads(path.read_text())]


def _measure(lengths: Sequence[int], device: torch.device) -> list[TrainingCost]:
    """Untrained models on random tokens, in batches as near the recipe's size as fit."""
    # Process time leaves out other work on the machine, but does not see a GPU.
    clock = time.process_time if device.type == "cpu" else time.perf_counter
    trials = []
    for length in lengths:
        model = LanguageModel("alibi", length).to(device)
        shape = (max(1, TOKENS_PER_STEP // length), length + 1)
        windows = torch.randint(VOCABULARY_SIZE, shape, device=device)
        cost = TrainingCost(length, [], _activation_bytes(model, windows) / windows[:, 1:].numel())
        trials.append((model, make_optimizer(model), windows, cost))
    # The lengths take turns, so that a busy spell slows them all alike.
    for step in range(-WARMUP_STEPS, TIMED_STEPS):
        for model, optimizer, windows, cost in trials:
            start = clock()
            take_step(model, optimizer, windows)
            if step >= 0:
                cost.seconds_per_token.append((clock() - start) / windows[:, 1:].numel())
    return [cost for *_, cost in trials]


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

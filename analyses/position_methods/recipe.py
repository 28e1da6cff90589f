"""Which models the study trains, and how."""

import math
from dataclasses import dataclass

TOKENS_PER_STEP = 2048
PEAK_LEARNING_RATE = 4e-3
WARMUP_SHARE = 0.1
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0

# (name, seed) in training order: the headline pair first, so a partial run is already of use.
MODELS = (
    ("alibi", 0),
    ("sinusoidal", 0),
    ("alibi_4x", 0),
    ("rotary", 0),
    ("t5", 0),
    ("alibi", 1),
    ("sinusoidal", 1),
    ("alibi", 2),
    ("sinusoidal", 2),
    ("alibi_learned", 0),
    ("alibi_one_slope", 0),
    ("alibi_concave", 0),
    ("alibi_convex", 0),
)


@dataclass(frozen=True)
class Recipe:
    steps: int = 4000
    length: int = 64

    def __post_init__(self) -> None:
        if self.steps < 1:
            raise ValueError(f"steps must be at least 1, not {self.steps}")
        # The T5 buckets need 8; alibi_4x must fit whole windows in a step.
        if self.length < 8 or TOKENS_PER_STEP % (4 * self.length):
            raise ValueError(f"the length must be a power of two from 8 to 512, not {self.length}")

    @property
    def name(self) -> str:
        """Each recipe has a folder of this name, so that a smoke run is never taken for a full one."""
        return f"length{self.length}_steps{self.steps}"

    def train_length(self, name: str) -> int:
        return 4 * self.length if name == "alibi_4x" else self.length

    def learning_rate(self, step: int) -> float:
        """One cycle: a linear rise to the peak, then a cosine fall to zero."""
        progress = (step + 0.5) / self.steps
        if progress < WARMUP_SHARE:
            return PEAK_LEARNING_RATE * progress / WARMUP_SHARE
        fall = (progress - WARMUP_SHARE) / (1 - WARMUP_SHARE)
        return PEAK_LEARNING_RATE * (1 + math.cos(math.pi * fall)) / 2


FULL_RECIPE = Recipe()

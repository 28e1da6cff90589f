"""The position methods: the only part in which the study's models differ."""

import math

import torch
from torch import Tensor, nn


class PositionMethod(nn.Module):
    """The three places where position can enter a model. By default each does nothing."""

    def embed(self, embeddings: Tensor) -> Tensor:
        """Add position to token embeddings of shape (batch, length, width)."""
        return embeddings

    def rotate(self, vectors: Tensor) -> Tensor:
        """Turn queries or keys of shape (..., length, head width)."""
        return vectors

    def bias(self, distances: Tensor) -> Tensor | None:
        """The attention bias at each query-to-key distance, shape (heads, distances)."""
        return None


class Sinusoidal(PositionMethod):
    def embed(self, embeddings: Tensor) -> Tensor:
        angles = _angles(embeddings)
        return embeddings + torch.cat([angles.sin(), angles.cos()], dim=-1)


class Rotary(PositionMethod):
    def rotate(self, vectors: Tensor) -> Tensor:
        angles = _angles(vectors)
        pairs = torch.view_as_complex(torch.unflatten(vectors.float(), -1, (-1, 2)))
        turned = pairs * torch.polar(torch.ones_like(angles), angles)
        return torch.view_as_real(turned).flatten(-2).to(vectors.dtype)


class Alibi(PositionMethod):
    """A penalty of (slope * distance) ** power; the paper's is linear.

    At any power a head's penalty reaches 1 at the same distance, so only the shape differs.
    """

    def __init__(self, slopes: Tensor, *, power: float = 1.0, learned: bool = False) -> None:
        super().__init__()
        self.power = power
        # Logarithms keep learned slopes positive.
        self.log_slopes = nn.Parameter(slopes.log(), requires_grad=learned)

    def bias(self, distances: Tensor) -> Tensor:
        return -(self.log_slopes.exp()[:, None] * distances).pow(self.power)


class T5Bias(PositionMethod):
    """A learned bias for each head and distance bucket, shared by all layers."""

    # Adam moves a weight by about the learning rate a step, too little for a logit in a short run.
    GAIN = 4.0

    def __init__(self, heads: int, train_length: int) -> None:
        super().__init__()
        # T5's 32 buckets reach to 128. Short training must shrink both, or the last bucket,
        # which serves every longer distance, would never be trained.
        self.buckets = min(32, train_length // 4)
        self.max_distance = min(128, train_length // 2)
        self.table = nn.Parameter(torch.zeros(heads, self.buckets))

    def bias(self, distances: Tensor) -> Tensor:
        exact = self.buckets // 2
        share = (distances.clamp(min=exact) / exact).log() / math.log(self.max_distance / exact)
        far = (exact + share * (self.buckets - exact)).long().clamp(max=self.buckets - 1)
        return self.GAIN * self.table[:, torch.where(distances < exact, distances, far)]


def geometric_slopes(heads: int) -> Tensor:
    """The paper's slopes: 1/2, 1/4 ... 1/256 for eight heads."""
    return torch.exp2(-8 * torch.arange(1, heads + 1) / heads)


def position_method(name: str, heads: int, train_length: int) -> PositionMethod:
    slopes = geometric_slopes(heads)
    match name:
        case "sinusoidal":
            return Sinusoidal()
        case "rotary":
            return Rotary()
        case "t5":
            return T5Bias(heads, train_length)
        case "alibi":
            return Alibi(slopes)
        case "alibi_learned":
            return Alibi(slopes, learned=True)
        case "alibi_one_slope":
            return Alibi(slopes.log().mean().exp().repeat(heads))
        case "alibi_concave":
            return Alibi(slopes, power=0.5)
        case "alibi_convex":
            return Alibi(slopes, power=2.0)
    raise ValueError(f"unknown position method {name!r}")


def _angles(vectors: Tensor) -> Tensor:
    """Position times frequency for vectors of shape (..., length, width): (length, width / 2)."""
    length, width = vectors.shape[-2:]
    frequencies = torch.pow(10000.0, -torch.arange(0, width, 2, device=vectors.device) / width)
    return torch.arange(length, device=vectors.device)[:, None] * frequencies

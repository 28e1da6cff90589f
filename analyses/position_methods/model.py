"""A pre-norm causal transformer that runs at any length."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .positions import PositionMethod, position_method
from .recipe import Recipe


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width, bias=False)
        self.attention_output = nn.Linear(width, width, bias=False)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width, bias=False),
            nn.GELU(),
            nn.Linear(4 * width, width, bias=False),
        )

    def forward(self, hidden: Tensor, position: PositionMethod, mask: Tensor | None) -> Tensor:
        projected = self.query_key_value(self.attention_norm(hidden)).unflatten(-1, (3, self.heads, -1))
        queries, keys, values = (part.transpose(1, 2) for part in projected.unbind(2))
        # The fused kernels take a bias as their mask, and hold no matrix of scores.
        attended = functional.scaled_dot_product_attention(
            position.rotate(queries), position.rotate(keys), values, mask, is_causal=mask is None
        )
        hidden = hidden + self.attention_output(attended.transpose(1, 2).flatten(2))
        return hidden + self.feed_forward(hidden)


class LanguageModel(nn.Module):
    def __init__(self, recipe: Recipe, method: str, train_length: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(recipe.vocabulary, recipe.width)
        nn.init.normal_(self.embedding.weight, std=recipe.width**-0.5)
        self.blocks = nn.ModuleList(Block(recipe.width, recipe.heads) for _ in range(recipe.layers))
        self.final_norm = nn.LayerNorm(recipe.width)
        self.output = nn.Linear(recipe.width, recipe.vocabulary, bias=False)
        # No method draws random numbers, so models of one seed start from the same weights.
        self.position = position_method(method, recipe.heads, train_length)

    def forward(self, windows: Tensor, skip: int = 0) -> Tensor:
        """The loss of each token after a window's first: (batch, length + 1) to (batch, length - skip)."""
        inputs, targets = windows[:, :-1], windows[:, 1 + skip :]
        # Scaled to unit variance so that sinusoids do not drown the tokens.
        hidden = self.position.embed(self.embedding(inputs) * math.sqrt(self.embedding.embedding_dim))
        mask = self._biased_mask(inputs.shape[1], inputs.device)
        for block in self.blocks:
            hidden = block(hidden, self.position, mask)
        logits = self.output(self.final_norm(hidden[:, skip:])).flatten(0, 1).float()
        return functional.cross_entropy(logits, targets.flatten(), reduction="none").view(targets.shape)

    def _biased_mask(self, length: int, device: torch.device) -> Tensor | None:
        """The causal mask with the method's bias, shape (1, heads, length, length), if there is a bias."""
        steps = torch.arange(length, device=device)
        bias = self.position.bias(steps)
        if bias is None:
            return None
        distances = steps[:, None] - steps
        return bias[None, :, distances.clamp(min=0)].masked_fill(distances < 0, -math.inf)

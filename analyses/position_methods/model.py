"""A small pre-norm causal transformer that runs at any length."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .corpus import VOCABULARY_SIZE
from .positions import PositionMethod, position_method

LAYERS = 3
WIDTH = 128
HEADS = 8
HEAD_WIDTH = WIDTH // HEADS


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.query_key_value = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.attention_output = nn.Linear(WIDTH, WIDTH, bias=False)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, 4 * WIDTH, bias=False),
            nn.GELU(),
            nn.Linear(4 * WIDTH, WIDTH, bias=False),
        )

    def forward(self, hidden: Tensor, position: PositionMethod, mask: Tensor) -> Tensor:
        projected = self.query_key_value(self.attention_norm(hidden)).unflatten(-1, (3, HEADS, HEAD_WIDTH))
        queries, keys, values = (part.transpose(1, 2) for part in projected.unbind(2))
        attended = attend(position.rotate(queries), position.rotate(keys), values, mask)
        mixed: Tensor = self.attention_output(attended.transpose(1, 2).flatten(2))
        hidden = hidden + mixed
        update: Tensor = self.feed_forward(hidden)
        return hidden + update


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    # On a CPU, at these sizes, plain products train twice as fast as the fused bfloat16 kernel.
    scores: Tensor = (queries * HEAD_WIDTH**-0.5) @ keys.transpose(-1, -2)
    return (scores + mask.to(scores.dtype)).softmax(-1) @ values


class LanguageModel(nn.Module):
    def __init__(self, name: str, train_length: int) -> None:
        super().__init__()
        self.train_length = train_length
        self.embedding = nn.Embedding(VOCABULARY_SIZE, WIDTH)
        nn.init.normal_(self.embedding.weight, std=WIDTH**-0.5)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.final_norm = nn.LayerNorm(WIDTH)
        self.output = nn.Linear(WIDTH, VOCABULARY_SIZE, bias=False)
        # No method draws random numbers, so models of one seed start from the same weights.
        self.position = position_method(name, HEADS, train_length)

    def forward(self, tokens: Tensor) -> Tensor:
        """Next-token logits, shape (batch, length, vocabulary)."""
        # Scaled to unit variance so that sinusoids do not drown the tokens.
        hidden = self.position.embed(self.embedding(tokens) * math.sqrt(WIDTH))
        mask = self._attention_mask(tokens.shape[1], tokens.device)
        for block in self.blocks:
            hidden = block(hidden, self.position, mask)
        logits: Tensor = self.output(self.final_norm(hidden))
        return logits

    def losses(self, windows: Tensor) -> Tensor:
        """The loss in nats of each token after a window's first: (batch, length + 1) to (batch, length)."""
        targets = windows[:, 1:]
        logits = self(windows[:, :-1]).flatten(0, 1)
        return functional.cross_entropy(logits, targets.flatten(), reduction="none").view(targets.shape)

    def _attention_mask(self, length: int, device: torch.device) -> Tensor:
        steps = torch.arange(length, device=device)
        distances = steps[:, None] - steps
        bias = self.position.bias(steps)[None, :, distances.clamp(min=0)]
        return bias.masked_fill(distances < 0, -math.inf)


@torch.inference_mode()
def token_losses(model: LanguageModel, windows: Tensor) -> Tensor:
    """`model.losses` for scoring: in float32, without gradients, returned on the CPU."""
    return model.losses(windows.to(model.embedding.weight.device)).cpu()

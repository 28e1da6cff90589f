"""ALiBi attention for Bloom, MPT and Falcon, in memory that grows with the window and not with its square.

Transformers adds the bias to a full matrix of scores. But the bias of query i on key j is b[j] - b[i], which
is the dot product of (1, -b[i]) and (b[j], 1). With such columns put before its queries and keys, the layer
is plain causal attention, for which torch has a fused kernel on every device and needs no compiler.
"""

import inspect
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import MethodType
from typing import Any

import torch
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions

from .overrides import overridden

# Three 16-bit numbers add up to one of 32 bits.
BIAS_PARTS = 3
# The fused kernels want a head width that is a multiple of 8.
EXTRA_COLUMNS = 8
# The bias is divided by this, and its partner multiplied, so that it fits the range of float16.
BIAS_UNIT = 256.0
LEAST_QUERY_BLOCK = 128


def _bias_columns(bias: torch.Tensor, dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
    """Columns [head, position, EXTRA_COLUMNS] for queries and for keys, from a bias [head, position]."""
    queries = bias.new_zeros(*bias.shape, EXTRA_COLUMNS, dtype=dtype)
    keys = torch.zeros_like(queries)
    rest = bias / BIAS_UNIT
    for column in range(0, 2 * BIAS_PARTS, 2):
        # A mask rounds, because a compiler may drop a conversion to 16 bits and back. It keeps 8 bits.
        part = (rest.view(torch.int32) & -(1 << 16)).view(torch.float32)
        rest = rest - part
        # The two large terms are neighbours, so that they cancel before small ones are added to them.
        queries[..., column], keys[..., column] = BIAS_UNIT, part
        queries[..., column + 1], keys[..., column + 1] = -part, BIAS_UNIT
    return queries, keys


def attend(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    bias: torch.Tensor,
    scale: float,
    attention_window: int | None = None,
) -> torch.Tensor:
    """Causal attention on tensors [row, head, position, width], with a float32 bias [head, position]."""
    rows = (len(query), -1, -1, -1)
    query_columns, key_columns = _bias_columns(bias.to(query.device) / scale, query.dtype)
    query = torch.cat([query_columns.expand(rows), query], dim=-1)
    key = torch.cat([key_columns.expand(rows), key], dim=-1)
    value = functional.pad(value, (EXTRA_COLUMNS, 0))
    if attention_window is None:
        mixed = functional.scaled_dot_product_attention(query, key, value, is_causal=True, scale=scale)
    else:
        mixed = _attend_nearby(query, key, value, scale, attention_window)
    return mixed[..., EXTRA_COLUMNS:]


def _attend_nearby(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float, attention_window: int
) -> torch.Tensor:
    """Each block of queries meets only the keys in its reach, so that no mask spans the whole input."""
    positions = torch.arange(query.shape[2], device=query.device)
    block, parts = max(LEAST_QUERY_BLOCK, attention_window // 4), []
    for first in range(0, len(positions), block):
        own, seen = slice(first, first + block), slice(max(0, first - attention_window + 1), first + block)
        distance = positions[own, None] - positions[seen]
        mask = (distance >= 0) & (distance < attention_window)
        tensors = query[:, :, own], key[:, :, seen], value[:, :, seen]
        parts.append(functional.scaled_dot_product_attention(*tensors, attn_mask=mask, scale=scale))
    return torch.cat(parts, dim=2)


@dataclass(frozen=True)
class Bias:
    """What the layers get in place of their attention mask."""

    values: torch.Tensor
    attention_window: int | None


def _interleaved_attention(
    self: Any, states: torch.Tensor, residual: torch.Tensor | None = None, *, attention_mask: Bias, **_: Any
) -> tuple[torch.Tensor, None]:
    """Bloom's and Falcon's. Their projection gives, for each key head, its queries, a key and a value."""
    fused = self.query_key_value(states)
    key_heads = (fused.shape[-1] // self.head_dim - self.num_heads) // 2
    fused = fused.unflatten(-1, (key_heads, -1, self.head_dim))
    query = fused[..., :-2, :]
    key, value = fused[..., -2:-1, :].expand_as(query), fused[..., -1:, :].expand_as(query)
    heads = [part.flatten(2, 3).transpose(1, 2) for part in (query, key, value)]
    output = self.dense(_mix(heads, attention_mask, self.inv_norm_factor))
    return (output if residual is None else output + residual), None


def _mpt_attention(
    self: Any, states: torch.Tensor, *, attention_mask: Bias, **_: Any
) -> tuple[torch.Tensor, None]:
    fused = self.Wqkv(states)
    if self.clip_qkv:
        fused = fused.clamp(-self.clip_qkv, self.clip_qkv)
    heads = list(fused.unflatten(-1, (3, self.n_heads, -1)).permute(2, 0, 3, 1, 4))
    return self.out_proj(_mix(heads, attention_mask, self.softmax_scale)), None


def _mix(heads: list[torch.Tensor], bias: Bias, scale: float) -> torch.Tensor:
    query, key, value = heads
    return attend(query, key, value, bias.values, scale, bias.attention_window).transpose(1, 2).flatten(2)


class LeanAlibi:
    """Takes over the forward pass of a model's body, which would otherwise build a square mask."""

    def __init__(self, body: Any, attention_window: int | None) -> None:
        self._body = body
        self._attention_window = attention_window
        self._family = body.config.model_type
        if self._family == "mpt":
            self._layers, self._last_norm = body.blocks, body.norm_f
            attentions = [MethodType(_mpt_attention, layer.attn) for layer in self._layers]
        else:
            self._layers, self._last_norm = body.h, body.ln_f
            attentions = [MethodType(_interleaved_attention, layer.self_attention) for layer in self._layers]
        self._forwards = [(body, self._forward), *((method.__self__, method) for method in attentions)]
        parameters = inspect.signature(type(self._layers[0]).forward).parameters
        self._unused = {name: None for name in ("alibi", "position_bias") if name in parameters}

    @contextmanager
    def installed(self) -> Iterator[None]:
        with overridden("forward", self._forwards):
            yield

    def _bias(self, length: int, device: torch.device) -> torch.Tensor:
        """The model's own bias, as it builds it when it runs in float32."""
        heads = self._body.num_heads
        if self._family == "mpt":
            return self._body.build_mpt_alibi_tensor(heads, length, device=device)[:, 0]
        ones = torch.ones(1, length, dtype=torch.long, device=device)
        if self._family == "bloom":
            return self._body.build_alibi_tensor(ones, heads, torch.float32)[:, 0]
        from transformers.models.falcon.modeling_falcon import build_alibi_tensor

        return build_alibi_tensor(ones, heads, torch.float32)[:, 0] / math.sqrt(self._body.embed_dim // heads)

    def _forward(
        self, input_ids: torch.Tensor | None = None, *, inputs_embeds: torch.Tensor | None = None, **_: Any
    ) -> Any:
        states = self._body.get_input_embeddings()(input_ids) if inputs_embeds is None else inputs_embeds
        if self._family == "bloom":
            states = self._body.word_embeddings_layernorm(states)
        bias = Bias(self._bias(states.shape[1], states.device), self._attention_window)
        for layer in self._layers:
            output = layer(states, attention_mask=bias, **self._unused)
            states = output[0] if isinstance(output, tuple) else output
        return BaseModelOutputWithPastAndCrossAttentions(last_hidden_state=self._last_norm(states))


def find_body(model: Any) -> Any:
    """The body of one of transformers' ALiBi models, under any adapter, or None."""
    for module in model.modules():
        kind = type(module)
        if kind.__module__.startswith("transformers.") and kind.__name__ in (
            "BloomModel",
            "MptModel",
            "FalconModel",
        ):
            return module if getattr(module, "use_alibi", True) else None
    return None

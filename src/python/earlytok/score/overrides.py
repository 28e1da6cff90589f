"""Changes to how a transformers model runs. Each lasts for one block, as the model may be the caller's."""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from transformers import masking_utils

from earlytok.errors import refusal


@contextmanager
def overridden(name: str, values: Iterable[tuple[object, object]]) -> Iterator[None]:
    """Sets one attribute on each of some objects, given as pairs of object and value."""
    with ExitStack() as undo:
        for owner, value in values:
            if name in vars(owner):
                undo.callback(setattr, owner, name, vars(owner)[name])
            else:
                undo.callback(delattr, owner, name)
            setattr(owner, name, value)
        yield


def rotary_modules(model: Any) -> list[torch.nn.Module]:
    """The modules that turn position ids into angles."""
    named = (module for module in model.modules() if "RotaryEmbedding" in type(module).__name__)
    return [module for module in named if "position_ids" in inspect.signature(module.forward).parameters]


def longer_frequencies(modules: Iterable[torch.nn.Module], extra: int) -> Any:
    """Rotary modules choose their frequencies as if the input were longer by extra.

    They go by the largest position, so each is shown one more position, whose angles are then dropped.
    """

    def lengthened(forward: Any) -> Any:
        def run(states: torch.Tensor, position_ids: torch.Tensor, *more: Any, **keywords: Any) -> Any:
            positions = torch.cat([position_ids, position_ids[..., -1:] + extra], dim=-1)
            angles = forward(states, positions, *more, **keywords)
            if isinstance(angles, torch.Tensor):
                return angles[..., :-1, :]
            return tuple(part[..., :-1, :] for part in angles)

        return run

    return overridden("forward", [(module, lengthened(module.forward)) for module in modules])


@contextmanager
def narrow_attention(config: Any, attention_window: int) -> Iterator[None]:
    """In every layer a token attends to at most attention_window tokens, itself included."""
    builders, implementation = masking_utils.ALL_MASK_ATTENTION_FUNCTIONS, config._attn_implementation
    unsupported = refusal("this model's attention cannot be narrowed", "leave out attention_window=")
    if implementation not in ("sdpa", "eager"):
        raise unsupported
    build, masks_built = builders[implementation], 0

    def build_narrow(*arguments: Any, mask_function: Any, **keywords: Any) -> Any:
        nonlocal masks_built
        masks_built += 1
        narrow = masking_utils.and_masks(
            mask_function, masking_utils.sliding_window_overlay(attention_window)
        )
        return build(*arguments, mask_function=narrow, **(keywords | {"allow_is_causal_skip": False}))

    builders[implementation] = build_narrow
    try:
        yield
    finally:
        del builders[implementation]
    if not masks_built:
        raise unsupported

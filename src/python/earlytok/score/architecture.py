"""What a transformers configuration says about positions."""

from collections.abc import Mapping
from typing import Any

# Families whose configuration has no field that gives the method away.
POSITION_METHODS = {
    "biogpt": "learned",
    "bloom": "alibi",
    "ctrl": "sinusoidal",
    "gpt2": "learned",
    "gpt_bigcode": "learned",
    "gpt_neo": "learned",
    "mpt": "alibi",
    "openai-gpt": "learned",
    "opt": "learned",
    "xglm": "sinusoidal",
}
# These hold a table that ends at the configured length.
TABLE_FAMILIES = ("codegen", "ctrl", "gptj", "mpt")


def _first(config: Any, *names: str) -> Any:
    return next((value for name in names if (value := getattr(config, name, None))), None)


def position_method(config: Any) -> str | None:
    if getattr(config, "alibi", False):
        return "alibi"
    if config.model_type in POSITION_METHODS:
        return POSITION_METHODS[config.model_type]
    return "rotary" if _first(config, "rope_parameters", "rope_theta", "rotary_dim") else None


def train_length(config: Any) -> int | None:
    length = _first(config, "max_position_embeddings", "max_seq_len", "seq_length")
    return length if isinstance(length, int) and length > 0 else None


def largest_window(config: Any) -> int | None:
    """The most inputs that the model can take, where it has a limit."""
    is_limited = position_method(config) == "learned" or config.model_type in TABLE_FAMILIES
    return train_length(config) if is_limited else None


def rescaling_length(config: Any) -> int | None:
    """The length past which the model rescales positions by the input's length, if it ever does.

    A window longer than this does not contain its own prefixes.
    """
    rope = _first(config, "rope_parameters", "rope_scaling") or {}
    lengths = [train_length(config)] if getattr(config, "use_dynamic_ntk", False) else []
    for layer in [rope, *(value for value in rope.values() if isinstance(value, Mapping))]:
        kind = str(layer.get("rope_type", layer.get("type")))
        if "dynamic" in kind:
            lengths.append(train_length(config))
        elif kind in ("longrope", "su"):
            original = "original_max_position_embeddings"
            lengths.append(layer.get(original) or _first(config, original) or train_length(config))
    return min((length or 0 for length in lengths), default=None)


def has_prefixes(config: Any, window: int) -> bool:
    limit = rescaling_length(config)
    return limit is None or window <= limit


def offered_length(config: Any) -> int | None:
    return train_length(config)


def describe(config: Any) -> dict[str, object]:
    """Run metadata."""
    return {
        "position_method": position_method(config),
        "train_length": train_length(config),
        "heads": _first(config, "num_attention_heads"),
    }

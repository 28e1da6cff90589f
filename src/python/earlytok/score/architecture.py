"""What a transformers configuration says about positions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

# Families whose configuration has no field that gives the method away.
FAMILIES_BY_METHOD = {
    "alibi": "bloom mpt",
    "learned": (
        "bart bert bert-generation big_bird bigbird_pegasus biogpt blenderbot blenderbot-small camembert "
        "data2vec-text electra ernie git gpt2 gpt_bigcode gpt_neo mbart megatron-bert mvp openai-gpt opt "
        "plbart rembert roberta roberta-prelayernorm roc_bert whisper xlm xlm-roberta xlm-roberta-xl xmod"
    ),
    "none": "falcon_mamba jamba kimi_linear mamba mamba2 nemotron_h rwkv xlstm zamba",
    "rotary": "codegen gptj roformer",
    "sinusoidal": "ctrl marian pegasus xglm",
}
POSITION_METHODS = {
    family: method for method, names in FAMILIES_BY_METHOD.items() for family in names.split()
}
# These compute their positions once, into a table that ends at the configured length.
TABLE_FAMILIES = ("codegen", "ctrl", "gptj", "marian", "pegasus", "roformer", "trocr")
# These number their positions from one past the padding token.
OFFSET_FAMILIES = ("camembert", "data2vec-text", "roberta", "xlm-roberta", "xmod")
ORIGINAL_LENGTH = "original_max_position_embeddings"


def _first(config: Any, *names: str) -> Any:
    return next((value for name in names if (value := getattr(config, name, None))), None)


def _is_built_in(config: Any) -> bool:
    """A repository's own code may share a family's name and differ from it."""
    return type(config).__module__.startswith("transformers.")


def ropes(config: Any) -> list[dict[str, Any]]:
    """The rotary parameters: one set, or one for each kind of layer."""
    rope = _first(config, "rope_parameters", "rope_scaling") or {}
    nested = [value for value in rope.values() if isinstance(value, dict)]
    return nested or ([rope] if rope else [])


def rope_kind(rope: Mapping[str, Any]) -> str:
    return str(rope.get("rope_type", rope.get("type", "default")))


def _leaves_out_rotation(config: Any) -> bool:
    """Some families carry rotary parameters whether or not they use them."""
    if config.model_type == "granitemoehybrid":
        return bool(config.position_embedding_type != "rope")
    if config.model_type == "zamba2":
        return not config.use_mem_rope
    # Despite its name, this list holds 1 for each layer that rotates.
    if layers := getattr(config, "no_rope_layers", None):
        return not any(layers)
    return bool(ropes(config)) and all(rope.get("rope_theta", 1) is None for rope in ropes(config))


def position_method(config: Any) -> str | None:
    if getattr(config, "alibi", False):
        return "alibi"
    if config.model_type in POSITION_METHODS:
        return POSITION_METHODS[config.model_type]
    if _leaves_out_rotation(config):
        return "none"
    return "rotary" if ropes(config) or _first(config, "rope_theta", "rotary_dim") else None


def configured_length(config: Any) -> int | None:
    length = _first(config, "max_position_embeddings", "max_seq_len", "seq_length", "max_target_positions")
    return length if isinstance(length, int) and length > 0 else None


def _original_length(config: Any, rope: Mapping[str, Any]) -> int | None:
    return _first(config, ORIGINAL_LENGTH) or rope.get(ORIGINAL_LENGTH) or configured_length(config)


def train_length(config: Any) -> int | None:
    """The configured length, or under YaRN and LongRoPE the one that they extend."""
    for rope in ropes(config):
        if rope_kind(rope) in ("yarn", "longrope", "su"):
            return _original_length(config, rope)
    return configured_length(config)


def offered_length(config: Any) -> int | None:
    """The length that the configuration is meant for. Two kinds of scaling may state it only as a factor."""
    configured, original = configured_length(config), train_length(config)
    if configured is None or original is None:
        return None
    factors = [rope.get("factor") or 1 for rope in ropes(config) if rope_kind(rope) in ("yarn", "dynamic")]
    return max(configured, int(original * max(factors, default=1)))


def largest_window(config: Any) -> int | None:
    """The most inputs that the model can take, where it has a limit."""
    family, length = config.model_type, configured_length(config)
    if length is not None and family.startswith(OFFSET_FAMILIES):
        return int(length - config.pad_token_id - 1)
    has_table = position_method(config) == "learned" or family in TABLE_FAMILIES
    # The scorer can lengthen the bias of transformers' MPT only.
    return length if has_table or (family == "mpt" and not _is_built_in(config)) else None


def rescaling_length(config: Any, virtual_tokens: int = 0) -> int | None:
    """The length past which the model rescales positions by the input's length, if it ever does."""
    lengths = [configured_length(config)] if getattr(config, "use_dynamic_ntk", False) else []
    for rope in ropes(config):
        if "dynamic" in rope_kind(rope):
            lengths.append(configured_length(config))
        elif rope_kind(rope) in ("longrope", "su"):
            lengths.append(_original_length(config, rope))
    return min((max(1, (length or 0) - virtual_tokens) for length in lengths), default=None)


def paper_slopes(heads: int, steepness: float = 8) -> list[float]:
    """ALiBi's slopes. The heads past a power of two take every other slope of the next power."""
    power = 1 << (heads.bit_length() - 1)
    steps = [*range(2, 2 * power + 1, 2), *range(1, 2 * (heads - power), 2)]
    return [2 ** (-steepness * step / (2 * power)) for step in steps]


def slopes(config: Any) -> list[float] | None:
    """What each head takes from an attention score for each token of distance, where that is known."""
    if position_method(config) != "alibi" or not _is_built_in(config):
        return None
    result = paper_slopes(config.num_attention_heads)
    if config.model_type == "falcon":
        # Falcon scales the bias together with the products of queries and keys.
        return [slope / math.sqrt(config.hidden_size // config.num_attention_heads) for slope in result]
    return result if config.model_type in ("bloom", "mpt") else None


def mpt_steepness(config: Any) -> float | None:
    """The alibi_bias_max that a checkpoint of MPT was trained with, and that transformers ignores."""
    return config.attn_config.alibi_bias_max if config.model_type == "mpt" and _is_built_in(config) else None


def spell_slopes(values: Sequence[float] | None) -> str | None:
    """As `earlytok slopes --slopes` takes them."""
    return None if values is None else ",".join(f"{slope:.6g}" for slope in values)


def describe(config: Any) -> dict[str, object]:
    """Run metadata."""
    return {
        "position_method": position_method(config),
        "train_length": train_length(config),
        "heads": _first(config, "num_attention_heads"),
        "slopes": spell_slopes(slopes(config)),
    }

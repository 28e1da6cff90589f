"""The keys of a spec that edit a transformers configuration: config.KEY= and rope=."""

import json
from typing import Any

from earlytok.errors import refusal

from . import architecture
from .spec import CONFIG_PREFIX, Spec

ROPE_KINDS = ("yarn", "linear", "dynamic")


def set_fields(config: Any, spec: Spec) -> None:
    """A value is JSON or else text. Dots lead into nested settings."""
    for key, text in spec.keys.items():
        if not key.startswith(CONFIG_PREFIX):
            continue
        try:
            value = json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
        except ValueError:
            value = text
        *path, name = key.removeprefix(CONFIG_PREFIX).split(".")
        owners = _owners(config, path, name)
        if not owners:
            cause = (
                f"the configuration has no {key.removeprefix(CONFIG_PREFIX)}, so the model would ignore it"
            )
            raise refusal(cause, "name a field of its config.json", file=spec.location)
        for owner in owners:
            try:
                owner.update({name: value})
            # Transformers' checks of a field raise a class of their own.
            except Exception as error:
                raise spec.bad_value(key, "VALUE, of the type that it has in config.json") from error


def _owners(config: Any, path: list[str], name: str) -> list[Any]:
    """The configurations or dicts that hold a field."""
    if not path:
        # Most config.json files have rope_theta at the top, from where transformers moves it.
        ropes = [rope for rope in architecture.ropes(config) if name in rope]
        return [*ropes, config] if hasattr(config, name) else ropes
    owner = config
    for step in path:
        owner = owner.get(step) if isinstance(owner, dict) else getattr(owner, step, None)
    can_hold = isinstance(owner, dict) or (hasattr(owner, "update") and hasattr(owner, name))
    return [owner] if can_hold else []


def scale_rope(config: Any, spec: Spec) -> None:
    """Applies rope=KIND:FACTOR, if it is given."""
    if "rope" not in spec.keys:
        return
    kind, factor = spec.rope(ROPE_KINDS)
    ropes, length = architecture.ropes(config), architecture.configured_length(config)
    if architecture.position_method(config) != "rotary" or not ropes or length is None:
        raise refusal("this model has no rotary positions to scale", "leave out rope=", file=spec.location)
    for rope in ropes:
        if architecture.rope_kind(rope) != "default":
            cause = f"the model already scales its positions ({architecture.rope_kind(rope)})"
            raise refusal(cause, "change that with config.rope_parameters.KEY=VALUE", file=spec.location)
        rope.pop("type", None)
        rope.update(rope_type=kind, factor=factor)
        if kind == "yarn":
            rope[architecture.ORIGINAL_LENGTH] = length
    # Dynamic scaling begins at the configured length, which must therefore stay.
    if kind != "dynamic":
        config.max_position_embeddings = int(length * factor)

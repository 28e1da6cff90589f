"""Chooses a model's back end. Each is imported only when it is used, since only one needs torch."""

from typing import Any

from .backend import Model
from .spec import Settings, Spec


def open_model(text: str, settings: Settings | None = None) -> Model:
    """The model that NAME[,key=value]... names. Its weights are not loaded yet."""
    spec, settings = Spec.parse(text), settings or Settings()
    from .loading import Checkpoint
    from .pretrained import TransformersModel

    return TransformersModel(Checkpoint(spec, settings))


def wrap_model(model: Any, tokenizer: Any, batch_tokens: int | None = None) -> Model:
    """A transformers model that is loaded already, bare or inside DistributedDataParallel."""
    from .pretrained import Loaded, TransformersModel

    return TransformersModel(Loaded(model, tokenizer, batch_tokens))

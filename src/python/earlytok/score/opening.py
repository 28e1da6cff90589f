"""Chooses a model's back end. Each is imported only when it is used, since only one needs torch."""

import os
from importlib.util import find_spec
from typing import Any

from earlytok.errors import refusal

from .backend import Model
from .spec import Settings, Spec


def open_model(text: str, settings: Settings | None = None) -> Model:
    """The model that NAME[,key=value]... names. Its weights are not loaded yet."""
    spec, settings = Spec.parse(text), settings or Settings()
    if url := spec.keys.get("server", settings.server):
        _require("transformers", "server", "a server's tokenizer")
        from .server import ServerBackend

        return Model(ServerBackend(url, spec, settings))
    if spec.location.lower().endswith(".gguf"):
        _require("llama_cpp", "gguf", "a GGUF file")
        from .llama import LlamaBackend

        return Model(LlamaBackend(spec, settings))
    from .loading import Checkpoint
    from .pretrained import TransformersBackend

    return Model(TransformersBackend(Checkpoint(spec, settings)))


def as_model(model: Any, settings: Settings) -> Model:
    """From a name, a loaded (model, tokenizer), or what open_model() returns."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str | os.PathLike):
        return open_model(os.fspath(model), settings)
    if isinstance(model, tuple) and len(model) == 2:
        return wrap_model(model[0], model[1], settings.batch_tokens)
    raise refusal(f"a model cannot be a {type(model).__name__}", "give its name, or (model, tokenizer)")


def _require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise refusal(f"{purpose} needs the package {module}", f"pip install 'earlytok[{extra}]'")


def wrap_model(model: Any, tokenizer: Any, batch_tokens: int | None = None) -> Model:
    """A transformers model that is loaded already, bare or inside DistributedDataParallel."""
    from .loading import Loaded
    from .pretrained import TransformersBackend

    return Model(TransformersBackend(Loaded(model, tokenizer, batch_tokens)))

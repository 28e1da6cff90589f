"""Chooses a model's back end. Each is imported only when it is used, since only one needs torch."""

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


def _require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise refusal(f"{purpose} needs the package {module}", f"pip install 'earlytok[{extra}]'")


def wrap_model(model: Any, tokenizer: Any, batch_tokens: int | None = None) -> Model:
    """A transformers model that is loaded already, bare or inside DistributedDataParallel."""
    from .loading import Loaded
    from .pretrained import TransformersBackend

    return Model(TransformersBackend(Loaded(model, tokenizer, batch_tokens)))

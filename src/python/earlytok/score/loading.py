"""Loads a model and its tokenizer by name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from earlytok.errors import OutOfMemoryError, refusal

from . import architecture
from .backend import digest, files_fingerprint
from .model import default_batch_tokens
from .spec import Settings, Spec


class Checkpoint:
    """A name on the Hugging Face Hub, or a folder."""

    def __init__(self, spec: Spec, settings: Settings) -> None:
        spec.allow("a transformers model", ["name"])
        self.name = spec.name()
        self.facts: dict[str, object] = {"revision": settings.revision}
        self._location = spec.location
        self._other_tokenizer = settings.tokenizer
        # Left unset, transformers would ask at the terminal whether to run remote code.
        self._settings = {"revision": settings.revision, "trust_remote_code": settings.trust_remote_code}
        if settings.quiet:
            transformers.logging.disable_progress_bar()
        self._device = _device(settings.device)
        self.batch_tokens = settings.batch_tokens or default_batch_tokens(self._device)
        config = self._load(transformers.AutoConfig, spec.location)
        if config.is_encoder_decoder:
            raise refusal("this is an encoder-decoder model", "score a causal model", file=spec.location)
        self.config = config.get_text_config()
        self.train_length = architecture.train_length(self.config)
        self.precision = settings.dtype or ("float32" if self._device.type == "cpu" else "auto")
        if self.precision == "auto":
            self.precision = str(config.dtype or "float32").removeprefix("torch.")

    def fingerprint(self) -> str:
        if os.path.isdir(self._location):
            files = Path(self._location).iterdir()
            weights = files_fingerprint(file for file in files if file.suffix in (".safetensors", ".bin"))
        else:
            revision = self._settings["revision"]
            weights = Path(
                transformers.utils.cached_file(self._location, "config.json", revision=revision)
            ).parent.name
        return digest(weights, self.config.to_json_string(), self.precision)

    def _load(self, kind: Any, name: str, **settings: Any) -> Any:
        if name.startswith((".", "/")) and not os.path.isdir(name):
            raise refusal("there is no such folder", "name a model on the Hub, or its folder", file=name)
        try:
            return kind.from_pretrained(name, **(self._settings | settings))
        except (OSError, ValueError, ImportError) as error:
            if "trust_remote_code" in str(error):
                remedy = "read that code, then give --trust-remote-code"
                raise refusal("the model needs code from its repository", remedy, file=name) from error
            cause = f"cannot load it: {str(error).strip().partition(chr(10))[0].rstrip('.')}"
            raise refusal(cause, "name a causal model on the Hub, or its folder", file=name) from error

    @cached_property
    def tokenizer(self) -> Any:
        other = self._other_tokenizer
        settings = {} if other is None else {"revision": None}
        tokenizer = self._load(transformers.AutoTokenizer, other or self._location, **settings)
        # Without its files, transformers makes a tokenizer that has only special tokens.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise refusal(
                "there are no tokenizer files", "name them with --tokenizer", file=other or self._location
            )
        return tokenizer

    def load(self) -> Any:
        model, loading = self._load(
            transformers.AutoModelForCausalLM, self._location, dtype=self.precision, output_loading_info=True
        )
        if missing := sorted(loading["missing_keys"]):
            cause = f"the checkpoint lacks {missing[0]}, which would be left random"
            raise refusal(cause, "name a checkpoint of a whole causal language model", file=self._location)
        return model.to(self._device)


def _device(name: str | None) -> torch.device:
    name = name or ("cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu")
    try:
        device = torch.device(name)
        if name == "cuda":
            device = torch.device(name, int(os.environ.get("LOCAL_RANK", "0")))
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise refusal(f"torch cannot use the device {name!r}", "give --device cpu, or one it has") from error
    return device


@contextmanager
def advice_on_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        remedy = "lower --batch-tokens or give --dtype bfloat16"
        raise OutOfMemoryError(f"the device is out of memory; {remedy}", remedy=remedy) from error

"""Loads a model and its tokenizer by name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from earlytok.errors import OutOfMemoryError, refusal


class Source:
    """A name on the Hugging Face Hub, or a folder."""

    def __init__(self, name: str, revision: str | None, trust_remote_code: bool, quiet: bool) -> None:
        self.name = name
        # Left unset, transformers would ask at the terminal whether to run remote code.
        self._settings = {"revision": revision, "trust_remote_code": trust_remote_code}
        if quiet:
            transformers.logging.disable_progress_bar()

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

    def config(self) -> Any:
        config = self._load(transformers.AutoConfig, self.name)
        if config.is_encoder_decoder:
            raise refusal("this is an encoder-decoder model", "score a causal model", file=self.name)
        return config

    def tokenizer(self, other: str | None) -> Any:
        settings = {} if other is None else {"revision": None}
        tokenizer = self._load(transformers.AutoTokenizer, other or self.name, **settings)
        # Without its files, transformers makes a tokenizer that has only special tokens.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise refusal(
                "there are no tokenizer files", "name them with --tokenizer", file=other or self.name
            )
        return tokenizer

    def model(self, device_name: str | None, dtype: str | None) -> Any:
        device = _device(device_name)
        dtype = dtype or ("float32" if device.type == "cpu" else "auto")
        model, loading = self._load(
            transformers.AutoModelForCausalLM, self.name, dtype=dtype, output_loading_info=True
        )
        if missing := sorted(loading["missing_keys"]):
            cause = f"the checkpoint lacks {missing[0]}, which would be left random"
            raise refusal(cause, "name a checkpoint of a whole causal language model", file=self.name)
        return model.to(device)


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

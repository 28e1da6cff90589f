"""Where a transformers model comes from: a checkpoint that is loaded on demand, or the caller."""

import copy
import json
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import torch
import transformers

from earlytok.errors import OutOfMemoryError, refusal

from . import architecture, editing
from .backend import digest
from .hub import Repository, first_line
from .model import Tuning, default_batch_tokens, virtual_tokens
from .spec import Settings, Spec

KEYS = (
    *("name", "rope", "attention_window", "config.KEY", "lora", "train_length", "revision", "tokenizer"),
    *("dtype", "device", "device_map", "batch_tokens", "compile", "fast"),
)
KEYS_IN_NAME = ("rope", "attention_window", "lora", "revision", "dtype")
DTYPES = ("float32", "bfloat16", "float16", "auto")
ADAPTER_CONFIG = "adapter_config.json"
WEIGHT_SAMPLES = 1021


class Checkpoint:
    """A model on the Hub or in a folder, with an adapter and edits if its spec asks for them."""

    def __init__(self, spec: Spec, settings: Settings) -> None:
        spec.allow("a transformers model", KEYS)
        if settings.quiet:
            transformers.logging.disable_progress_bar()
        self.name = spec.name(KEYS_IN_NAME)
        self._trust_remote_code = settings.trust_remote_code
        self._other_tokenizer = spec.keys.get("tokenizer", settings.tokenizer)
        revision = spec.keys.get("revision", settings.revision)
        self._find_repositories(spec, revision)

        self._whole_config = self._base.load(transformers.AutoConfig)
        if self._whole_config.is_encoder_decoder:
            raise refusal("this is an encoder-decoder model", "score a causal model", file=spec.location)
        self.config = self._whole_config.get_text_config()
        # An edit that raises the limit does not train the model.
        lengths = [architecture.train_length(self.config)]
        editing.set_fields(self.config, spec)
        lengths.append(architecture.train_length(self.config))
        editing.scale_rope(self.config, spec)
        self.train_length = spec.number("train_length") or min(filter(None, lengths), default=None)

        self._device = _device(spec.keys.get("device", settings.device))
        self._device_map = spec.choice("device_map", ("auto", "balanced", "sequential"))
        dtype = spec.choice("dtype", DTYPES, settings.dtype) or (
            "float32" if self._device.type == "cpu" else "auto"
        )
        self.precision = _dtype_name(self._whole_config.dtype or "float32") if dtype == "auto" else dtype
        self.tuning = Tuning(
            batch_tokens=spec.number("batch_tokens")
            or settings.batch_tokens
            or default_batch_tokens(self._device),
            attention_window=spec.number("attention_window"),
            compile={"yes": True, "no": False}.get(spec.choice("compile", ("auto", "yes", "no")) or "auto"),
            fast=spec.choice("fast", ("yes", "no")) != "no",
        )
        self.facts: dict[str, object] = {
            "revision": revision,
            "rope": spec.keys.get("rope"),
            "attention_window": self.tuning.attention_window,
        }
        self._steepness = architecture.mpt_steepness(self.config)
        if self._steepness is not None:
            slopes = architecture.paper_slopes(self.config.num_attention_heads, self._steepness)
            self.facts["slopes"] = architecture.spell_slopes(slopes)

    def _find_repositories(self, spec: Spec, revision: str | None) -> None:
        """An adapter is named by lora=, or in place of the model, in which case it names its own base."""
        self._base = Repository(spec.location, revision, self._trust_remote_code)
        self._adapter: Repository | None = None
        self.virtual_tokens = 0
        is_named = "lora" in spec.keys
        adapter = self._repository(spec.keys["lora"]) if is_named else self._base
        path = adapter.file(ADAPTER_CONFIG)
        if path is None and not is_named:
            return
        try:
            fields = json.loads(path.read_bytes()) if path else {}
            base = fields["base_model_name_or_path"]
        except (ValueError, KeyError, TypeError):
            cause = f"there is no usable {ADAPTER_CONFIG}"
            raise refusal(cause, "name a folder that peft saved", file=adapter.location) from None
        self._adapter, self._adapter_fields = adapter, fields
        self.virtual_tokens = fields.get("num_virtual_tokens") or 0
        if is_named:
            return
        if not base or (base.startswith((".", "/")) and not os.path.isdir(base)):
            remedy = f"write BASE,lora={adapter.location}"
            raise refusal(f"this adapter's base model {base!r} is not here", remedy, file=adapter.location)
        self._base = Repository(base, fields.get("revision"), self._trust_remote_code)

    def _repository(self, location: str) -> Repository:
        return Repository(location, None, self._trust_remote_code)

    @cached_property
    def tokenizer(self) -> Any:
        if self._other_tokenizer is not None:
            return self._repository(self._other_tokenizer).tokenizer()
        if self._adapter is not None and self._adapter.file("tokenizer_config.json"):
            return self._adapter.tokenizer()
        return self._base.tokenizer()

    def fingerprint(self) -> str:
        adapter = self._adapter and (self._adapter.fingerprint(ADAPTER_CONFIG), self._adapter_fields)
        settings = self._whole_config.to_json_string(), self.precision, self.tuning.attention_window
        return digest(self._base.fingerprint("config.json"), adapter, settings)

    def load(self) -> Any:
        model, loading = self._base.load(
            transformers.AutoModelForCausalLM,
            config=copy.deepcopy(self._whole_config),
            dtype=self.precision,
            device_map=self._device_map,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
        if missing := sorted(loading["missing_keys"]):
            cause = f"the checkpoint lacks {missing[0]}, which would be left random"
            raise refusal(
                cause, "name a checkpoint of a whole causal language model", file=self._base.location
            )
        if resized := sorted(name for name, *_ in loading["mismatched_keys"]):
            cause = f"the checkpoint's {resized[0]} has another size than the configuration gives it"
            raise refusal(cause, "leave out the config.KEY= that changes it", file=self._base.location)
        if self._steepness is not None:
            body = model.base_model
            body.build_mpt_alibi_tensor = partial(body.build_mpt_alibi_tensor, alibi_bias_max=self._steepness)
        if self._adapter is not None:
            model = _adapted(model, self._adapter)
        return model if self._device_map else model.to(self._device)


class Loaded:
    """A model that the caller holds, and may be training. It has the public members of a Checkpoint."""

    def __init__(self, model: Any, tokenizer: Any, batch_tokens: int | None) -> None:
        # A pass through the wrapper would wait for the other ranks.
        if isinstance(model, torch.nn.parallel.DistributedDataParallel | torch.nn.DataParallel):
            model = model.module
        self._model = model
        self.tokenizer = tokenizer
        self.config = model.config.get_text_config()
        self.name = model.name_or_path or self.config.model_type
        self.train_length = architecture.train_length(self.config)
        self.virtual_tokens = virtual_tokens(model)
        self.precision = _dtype_name(model.dtype)
        self.tuning = Tuning(batch_tokens or default_batch_tokens(model.device))
        self.facts: Mapping[str, object] = {}

    def fingerprint(self) -> str:
        """Of the settings and a sample of each weight."""
        weights = (weight.detach().flatten() for weight in self._model.parameters() if not weight.is_meta)
        samples = (weight[:: max(1, len(weight) // WEIGHT_SAMPLES)].float().cpu() for weight in weights)
        values = [sample.numpy().tobytes() for sample in samples]
        return digest(self.config.to_json_string(), self.precision, values)

    def load(self) -> Any:
        return self._model


def _adapted(model: Any, adapter: Repository) -> Any:
    """The adapter stays apart from the weights, since in 16 bits adding it to them would round it away."""
    remedy = "give the base model that it was trained on, as BASE,lora=FOLDER"
    try:
        import peft
    except ModuleNotFoundError:
        raise refusal(
            "an adapter needs peft", "pip install 'earlytok[lora]'", file=adapter.location
        ) from None
    try:
        with warnings.catch_warnings():
            # Of weights that it leaves untrained, peft only warns.
            warnings.filterwarnings("error", message=".*missing adapter keys")
            return peft.PeftModel.from_pretrained(model, adapter.location, revision=adapter.revision)
    except torch.OutOfMemoryError:
        raise
    except (OSError, ValueError, RuntimeError, UserWarning) as error:
        cause = f"cannot apply the adapter: {first_line(error)[:200]}"
        raise refusal(cause, remedy, file=adapter.location) from error


def _dtype_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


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
        remedy = "lower --batch-tokens, give --dtype bfloat16, or add device_map=auto to the model"
        raise OutOfMemoryError(f"the device is out of memory; {remedy}", remedy=remedy) from error

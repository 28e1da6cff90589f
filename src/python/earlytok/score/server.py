"""The back end for vLLM, SGLang and other servers whose /v1/completions scores a prompt of token ids."""

import re
import threading
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from typing import Any

import numpy as np
import transformers

from earlytok.errors import Error, InputError

from . import architecture
from .backend import Ids, Limits, Losses, digest
from .hub import Repository
from .spec import Settings, Spec
from .start_token import added_start
from .transport import OTHER_SERVER, NotFound, Transport

KEYS = (
    "name",
    "server",
    "tokenizer",
    "train_length",
    "revision",
    "concurrency",
    "timeout",
    "retries",
    "key_env",
)
CONCURRENCY, TIMEOUT_SECONDS, RETRIES = 16, 600, 8
TOKENS_A_REQUEST = 1024
# A request holds a window's inputs, its last target, and the one token that a server must generate.
TOKENS_PAST_WINDOW = 2
# vLLM reports a probability of zero as this.
FLOOR_LOGPROB = -9999.0
PROBE_TEXT = "The early bird gets the worm"


class ServerBackend:
    def __init__(self, url: str, spec: Spec, settings: Settings) -> None:
        spec.allow("a model at a server", KEYS)
        retries = spec.number("retries", least=0)
        timeout = spec.number("timeout") or TIMEOUT_SECONDS
        self._transport = Transport(
            url, spec.keys.get("key_env"), timeout, RETRIES if retries is None else retries
        )
        self._served_name = spec.location
        self._concurrency = spec.number("concurrency") or CONCURRENCY
        self._revision = spec.keys.get("revision", settings.revision)
        self._card = self._find_card()
        self._tokenizer, self._config = self._find_files(
            spec.keys.get("tokenizer", settings.tokenizer), settings
        )

        self.name = spec.name(["server", "revision"])
        self.batch_tokens = settings.batch_tokens or self._concurrency * TOKENS_A_REQUEST
        self.rescaling_length = architecture.rescaling_length(self._config)
        length = self._card.get("max_model_len")
        self.limits = Limits(
            largest_window=length - TOKENS_PAST_WINDOW if isinstance(length, int) else None,
            train_length=spec.number("train_length") or architecture.train_length(self._config),
            offered_length=length if isinstance(length, int) else architecture.offered_length(self._config),
        )
        self._probe()

    def _find_card(self) -> dict[str, Any]:
        """What /models says of this one. SGLang answers to any name, so a wrong one must be caught here."""
        try:
            cards = {card["id"]: card for card in self._transport.call("/models")["data"]}
        except (NotFound, KeyError, TypeError):
            return {}
        if self._served_name not in cards:
            remedy = f"name one of {', '.join(map(str, list(cards)[:20]))}"
            raise self._transport.refusal(f"the server has no model {self._served_name!r}", remedy)
        return dict(cards[self._served_name])

    def _find_files(self, other_tokenizer: str | None, settings: Settings) -> tuple[Any, Any]:
        """The tokenizer, and the configuration or None. Another repository's may be another model's."""
        if other_tokenizer is not None:
            return Repository(other_tokenizer, None, settings.trust_remote_code).tokenizer(), None
        try:
            repository = Repository(self._served_name, self._revision, settings.trust_remote_code)
            tokenizer = repository.tokenizer()
        except InputError as error:
            cause = f"there is no tokenizer under the name {self._served_name!r} ({error.cause})"
            raise self._transport.refusal(cause, "add tokenizer=NAME to the model") from error
        try:
            return tokenizer, repository.load(transformers.AutoConfig).get_text_config()
        except InputError:
            return tokenizer, None

    def _probe(self) -> None:
        """One request, before any work, shows that the server scores prompts and reads ids as we do."""
        start = added_start(self._tokenizer)
        text_ids = self._tokenizer([PROBE_TEXT], add_special_tokens=False)["input_ids"][0]
        ids = (text_ids if start is None else [start, *text_ids])[: self.limits.largest_window]
        answer = self._ask(ids)
        self._read_losses(answer, len(ids))
        echoed = "".join(map(str, (answer["choices"][0]["logprobs"].get("tokens") or [])[1 : len(ids)]))
        is_comparable = echoed and not echoed.startswith("token_id:")
        if is_comparable and _letters(echoed) != _letters(self._tokenizer.decode(ids[1:])):
            cause = f"the server reads token ids otherwise than the tokenizer {self._tokenizer.name_or_path}"
            raise self._transport.refusal(cause, "give the served model's own as tokenizer=NAME")

    @property
    def tokenizer(self) -> Any:
        return self._tokenizer

    def fingerprint(self) -> str:
        """A server tells nothing of its weights but where it found them."""
        card = [self._card.get(field) for field in ("root", "parent", "max_model_len")]
        return digest(self._transport.url, self._served_name, self._revision, card)

    def facts(self) -> dict[str, object]:
        known = {} if self._config is None else architecture.describe(self._config)
        # The slopes that are known are those of transformers' code.
        return {**known, "slopes": None, "server": self._transport.url, "revision": self._revision}

    def expect(self, inputs: int) -> None:
        """A server needs no preparation."""

    def losses(self, rows: Sequence[Ids], skips: Sequence[int], long_window: int | None) -> list[Losses]:
        stop = threading.Event()

        def score_row(index: int) -> tuple[int, Losses]:
            ids = rows[index].tolist()
            # Padding follows the text, which cannot see it, and brings about the long window's frequencies.
            padded = ids + ids[-1:] * (0 if long_window is None else long_window + 1 - len(ids))
            return index, self._read_losses(self._ask(padded, stop), len(padded))[skips[index] : len(ids) - 1]

        # These threads are daemons, so Ctrl-C does not wait for requests that are under way.
        with ThreadPool(min(self._concurrency, len(rows))) as pool:
            try:
                by_row = dict(pool.imap_unordered(score_row, range(len(rows))))
            finally:
                stop.set()
        return [by_row[index] for index in range(len(rows))]

    def close(self) -> None:
        """No connection outlives its request."""

    def _ask(self, ids: list[int], stop: threading.Event | None = None) -> Any:
        # With logprobs 0, SGLang leaves the prompt out. At temperature 1 no server can rescale the scores.
        settings = {"echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 1}
        return self._transport.call(
            "/completions", {"model": self._served_name, "prompt": ids, **settings}, stop
        )

    def _read_losses(self, answer: Any, count: int) -> Losses:
        """The losses on all but the first of a prompt's count tokens."""
        try:
            logprobs = answer["choices"][0]["logprobs"]["token_logprobs"]
            usage = answer.get("usage") or {}
            seen, generated = usage.get("prompt_tokens", count), usage.get("completion_tokens")
            values = np.array(logprobs[1:count], np.float32)
            extra = len(logprobs) - count
        except (KeyError, IndexError, TypeError, ValueError, AttributeError):
            raise self._ignores_echo() from None
        if len(logprobs) < 2:
            raise self._ignores_echo()
        if seen != count or extra not in (0, 1) or generated not in (None, extra):
            cause = (
                f"of {count} tokens sent, the server counts {seen} and scores {len(logprobs)} with its own"
            )
            raise self._transport.refusal(cause, "set it to neither add tokens to a prompt nor cut it")
        # A missing value has become NaN, which fails both comparisons.
        if values.ndim != 1 or not ((values > FLOOR_LOGPROB) & (values <= 1e-3)).all():
            cause = "the server left a token of the prompt without a usable log-probability"
            raise self._transport.refusal(
                cause, "turn off its prefix cache, and run it in bfloat16 or float32"
            )
        return -values

    def _ignores_echo(self) -> Error:
        return self._transport.refusal(
            "the server ignores `echo`, so it does not score the prompt", OTHER_SERVER
        )


def _letters(text: str) -> str:
    """Servers spell a token's spaces in several ways."""
    return re.sub("[^A-Za-z]", "", text)

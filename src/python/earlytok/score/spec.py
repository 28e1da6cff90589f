"""A model as the user names it: NAME[,key=value]..."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from earlytok.errors import InputError, refusal

CONFIG_PREFIX = "config."


@dataclass(frozen=True)
class Settings:
    """Options for every model of a job. A spec's key of the same name overrides one."""

    device: str | None = None
    dtype: str | None = None
    revision: str | None = None
    tokenizer: str | None = None
    server: str | None = None
    trust_remote_code: bool = False
    batch_tokens: int | None = None
    quiet: bool = False


@dataclass(frozen=True)
class Spec:
    """location is a name on the Hub or at a server, a folder or a file."""

    location: str
    keys: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "Spec":
        """As with dumps, the whole name of an existing file wins over reading keys from it."""
        if os.path.exists(text):
            return cls(text)
        location, *items = _split(text)
        if not location:
            raise refusal("the model has no name", "write NAME[,key=value]...", file=text)
        keys: dict[str, str] = {}
        for item in items:
            key, _, value = item.partition("=")
            if not key or not value:
                raise refusal(f"{item!r} is not key=value", "write NAME[,key=value]...", file=location)
            if key in keys:
                raise refusal(f"{key}= is given twice", "give it once", file=location)
            keys[key] = value
        return cls(location, keys)

    def allow(self, kind: str, known: Sequence[str]) -> None:
        """Refuses a key that this kind of model would ignore."""
        for key in self.keys:
            if (f"{CONFIG_PREFIX}KEY" if key.startswith(CONFIG_PREFIX) else key) not in known:
                remedy = f"its keys are {', '.join(known)}"
                raise refusal(f"{kind} has no key {key!r}", remedy, file=self.location)

    def choice(self, key: str, choices: Sequence[str], default: str | None = None) -> str | None:
        value = self.keys.get(key, default)
        if value is not None and value not in choices:
            raise self.bad_value(key, "|".join(choices))
        return value

    def number(self, key: str, least: int = 1) -> int | None:
        value = self.keys.get(key)
        if value is None:
            return None
        if not (value.isascii() and value.isdigit() and len(value) < 10 and int(value) >= least):
            raise self.bad_value(key, f"N, a whole number from {least}")
        return int(value)

    def rope(self, kinds: Sequence[str]) -> tuple[str, float]:
        """The kind of scaling and its factor."""
        kind, _, factor = self.keys["rope"].partition(":")
        if kind not in kinds or not re.fullmatch(r"[1-9][0-9]{0,4}(\.[0-9]+)?", factor):
            raise self.bad_value("rope", f"KIND:FACTOR, with {' or '.join(kinds)} and a factor from 1")
        return kind, float(factor)

    def bad_value(self, key: str, form: str) -> InputError:
        cause = f"{key}= cannot be {self.keys.get(key)!r}"
        return refusal(cause, f"write {key}={form}", file=self.location)

    def name(self, changes: Sequence[str] = ()) -> str:
        """name=, or else the location with those of its keys that make it another model."""
        shown = [key for key in self.keys if key in changes or key.startswith(CONFIG_PREFIX)]
        described = " ".join([self.location, *(f"{key}={self.keys[key]}" for key in shown)])
        return self.keys.get("name", described)


def _split(text: str) -> list[str]:
    """Cuts at commas, except within the brackets of a JSON value."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "[{") - (character in "]}")
        if character == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts

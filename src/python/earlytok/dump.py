"""Dumps: the scores of one run, in a file or in memory."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from . import native
from .errors import refusal

PYTHON_FORMATS = (".parquet", ".pq", ".pt", ".pth")
METADATA = (
    "model",
    "position_method",
    "train_length",
    "heads",
    "tokenizer",
    "window",
    "stride",
    "seed",
    "step",
)


class Dump:
    """One run's scores, with the keys that describe them.

    source is a path (with or without ",key=value"), an array or tensor, a list for each document, a dict of
    arrays or a DataFrame. A keyword whose value is an array names a field. Any other keyword is a key:

        Dump("run.h5", at=64)
        Dump(frame, nll="my_loss", window=512)
        Dump(logprob=tensor, doc=ids, start=starts, name="baseline")

    Contiguous arrays are read in place, so they must not change while an analysis runs.
    """

    def __init__(self, source: Any = None, /, **keywords: Any) -> None:
        self._keys = {name: value for name, value in keywords.items() if not _is_field(value)}
        self._file_keys: dict[str, Any] = {}
        self._spec: str | None = None
        fields = {name: value for name, value in keywords.items() if name not in self._keys}
        if isinstance(source, str | os.PathLike):
            spec = os.fsdecode(source)
            path, pairs = _split_python_format(spec)
            if path is None:
                if fields:
                    raise refusal(
                        "arrays cannot be added to a file", "give either a path or arrays", file=spec
                    )
                self._spec = spec
                return
            from .tables import load

            source = load(path)
            self._keys = pairs | self._keys
            self._file_keys["name"] = os.path.splitext(os.path.basename(path))[0]
        self._describe(source, fields)

    def _describe(self, source: Any, fields: Mapping[str, Any]) -> None:
        # numpy is imported only once there are arrays.
        from .arrays import Described
        from .tables import columns_of, is_sequence, to_arrays

        parts = {**({} if source is None else columns_of(source)), **fields}
        columns = {name: values for name, values in parts.items() if is_sequence(values)}
        if not columns:
            raise refusal("there are no scores", "give a path, a table, or an array as nll= or logprob=")
        scalars = {name: value for name, value in parts.items() if name in METADATA and name not in columns}
        self._file_keys |= {
            name: getattr(value, "item", lambda v=value: v)() for name, value in scalars.items()
        }
        self._arrays = Described(to_arrays(columns, self._keys.get("nll") or self._keys.get("logprob")))

    def open(self, stack: ExitStack, defaults: Mapping[str, object]) -> int:
        """An et_dump that lasts as long as stack. The dump's own keys win over defaults."""
        if self._spec is None:
            handle: int = native.call("dump_from_arrays", self._arrays.pointer, self._arrays.count)
        else:
            handle = native.call("dump_open", native.encode(self._spec))
        stack.callback(native.function("dump_close"), handle)
        for setter, keys in (
            ("set", self._keys),
            ("set_default", defaults),
            ("set_default", self._file_keys),
        ):
            for key, value in keys.items():
                may_stand_alone = native.dump_keys().get(key, False)
                if value is not None and not (value is False and may_stand_alone):
                    text = None if value is True and may_stand_alone else native.spell(value)
                    native.call(f"dump_{setter}", handle, native.encode(key), text)
        return handle


def _is_field(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str) and getattr(value, "ndim", 1) > 0


def _split_python_format(spec: str) -> tuple[str | None, dict[str, Any]]:
    """The path and keys of a file that only Python reads. As in C, the longest name that exists wins."""
    path = spec
    while "," in path and not os.path.exists(path):
        path = path.rpartition(",")[0]
    if not path.lower().endswith(PYTHON_FORMATS):
        return None, {}
    pairs = (pair.partition("=") for pair in spec[len(path) :].split(",") if pair)
    return path, {key: value if equals else True for key, equals, value in pairs}

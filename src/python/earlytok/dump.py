"""Dumps: the scores of one run, in a file or in memory."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from . import native
from .errors import refusal

TORCH_SUFFIXES = (".pt", ".pth")
METADATA = (
    "model",
    "position_method",
    "train_length",
    "heads",
    "slopes",
    "tokenizer",
    "window",
    "stride",
    "prefixes",
)
RUN_LABELS = ("name", "seed", "step")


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
        self._keys = keywords
        self._file_keys: dict[str, object] = {}
        self._spec = os.fsdecode(source) if isinstance(source, str | os.PathLike) else None
        path, typed_keys = _split_torch_file(self._spec or "")
        if self._spec is not None and path is None:
            return

        # Files that the library reads itself need no numpy.
        from .tables import columns_of, is_sequence, load_torch

        if path is not None:
            self._spec, source = None, load_torch(path)
            self._file_keys["name"] = os.path.splitext(os.path.basename(path))[0]
        parts = {} if source is None else columns_of(source)
        self._columns = {name: each for name, each in (parts | keywords).items() if is_sequence(each)}
        if not self._columns:
            raise refusal("there are no scores", "give a path, a table, or an array as nll= or logprob=")
        self._keys = typed_keys | {name: each for name, each in keywords.items() if not is_sequence(each)}
        for name in (parts.keys() & {*METADATA, *RUN_LABELS}) - self._columns.keys():
            self._file_keys[name] = parts[name].item() if hasattr(parts[name], "item") else parts[name]

    def open(self, stack: ExitStack, defaults: Mapping[str, object]) -> int:
        """An et_dump that lasts as long as stack. The dump's own keys win over defaults."""
        if self._spec is not None:
            handle: int = native.call("dump_open", native.encode(self._spec))
        else:
            from .arrays import Described
            from .tables import to_arrays

            keys = {**defaults, **self._keys}
            arrays = Described(to_arrays(self._columns, keys.get("nll") or keys.get("logprob")))
            stack.callback(arrays.release)
            handle = native.call("dump_from_arrays", arrays.pointer, arrays.count)
        stack.callback(native.function("dump_close"), handle)
        _set_keys("dump_set", handle, self._keys)
        _set_keys("dump_set_default", handle, defaults)
        _set_keys("dump_set_default", handle, self._file_keys)
        return handle


def _set_keys(setter: str, handle: int, keys: Mapping[str, object]) -> None:
    for key, value in keys.items():
        is_flag = isinstance(value, bool) and native.dump_keys().get(key, False)
        if value is not None and (not is_flag or value):
            native.call(setter, handle, native.encode(key), None if is_flag else native.spell(value))


def _split_torch_file(spec: str) -> tuple[str | None, dict[str, Any]]:
    """The path and keys of a file that only torch reads. As in C, the longest name that exists wins."""
    path = spec
    while "," in path and not os.path.exists(path):
        path = path.rpartition(",")[0]
    if not path.lower().endswith(TORCH_SUFFIXES):
        return None, {}
    pairs = (pair.partition("=") for pair in spec[len(path) :].split(",") if pair)
    return path, {key: value if equals else True for key, equals, value in pairs}

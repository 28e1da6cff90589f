"""Writing dumps from an evaluation loop."""

import os
import threading
import warnings
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import TracebackType
from typing import Any

from . import native
from .errors import refusal


class Writer:
    """Appends batches of scores to a native HDF5 dump. Keywords are run metadata.

        with earlytok.Writer("run.h5", model="mine", train_length=512) as dump:
            for batch in batches:
                dump.append(nll=losses, doc=doc_ids, start=starts)

    The file takes its name only when the block ends without an exception, or at close(). Threads may share a
    Writer, but only the process that opened it can use it.
    """

    def __init__(self, path: native.StrPath, *, width: int | None = None, **metadata: object) -> None:
        """width is the length of a window's row, for a loop whose first batch may be narrower than others."""
        self._path = path
        self._width = width
        self._owner = os.getpid()
        self._lock = threading.RLock()
        self._handle: int = native.call("writer_open", native.encode(path))
        self._guard = weakref.finalize(self, _abandon_forgotten, self._handle, path, self._owner)
        try:
            self.set(**metadata)
        except BaseException:
            self.abandon()
            raise

    def set(self, **metadata: object) -> None:
        """Records run metadata. None is left out."""
        with self._turn():
            for key, value in metadata.items():
                if value is not None:
                    native.call("writer_set", self._open_handle(), native.encode(key), native.spell(value))

    def append(self, **fields: Any) -> None:
        """Appends rows: a flat array has a score in each, a two-dimensional one a window.

        A single number or text stands for every row. Windows narrower than the first are padded as unscored.
        Measures such as kl, agree, entropy and correct have the shape of the scores.
        After flat scores, `doc` and `group` may have an item for each stretch of `length` scores.
        """
        import numpy as np

        from .arrays import Described, as_numpy

        arrays = {name: as_numpy(values) for name, values in fields.items() if values is not None}
        rows = next((len(array) for array in arrays.values() if array.ndim), None)
        if rows is None:
            remedy = "give an array with a value for each token, as from reduction='none'"
            raise refusal("the batch has no array of scores", remedy, file=self._path)
        if rows == 0:
            return
        for name, array in arrays.items():
            if array.ndim == 0:
                arrays[name] = np.broadcast_to(array, rows)
        with self._turn():
            described = Described(self._padded(arrays))
            native.call("writer_append", self._open_handle(), described.pointer, described.count)

    def spell(self, spellings: Mapping[int, str | bytes]) -> None:
        """Records the text of ids in `token`, for tokens --show and pairs. Each is stored once.

        Give bytes for a token that is only a part of a character.
        """
        encoded = {key: text.encode() if isinstance(text, str) else text for key, text in spellings.items()}
        items = [native.CSpelling(int(key), text, len(text)) for key, text in encoded.items()]
        array = (native.CSpelling * len(items))(*items)
        with self._turn():
            native.call("writer_spell", self._open_handle(), array, len(items))

    def close(self) -> None:
        """Completes the file. Does nothing if the writer is closed already."""
        with self._turn():
            if self._guard.detach():
                native.call("writer_finish", self._handle)

    def abandon(self) -> None:
        """Removes the unfinished file. An older file of the same name stays. A forked child does nothing."""
        if os.getpid() != self._owner:
            return
        with self._turn():
            if self._guard.detach():
                native.function("writer_abandon")(self._handle)

    def _padded(self, arrays: dict[str, Any]) -> dict[str, Any]:
        from .arrays import widened

        widths = {name: array.shape[1] for name, array in arrays.items() if array.ndim == 2}
        if not widths:
            return arrays
        # Input ids and their mask are one wider than the scores, and must stay so.
        narrowest = min(widths.values())
        self._width = self._width or narrowest
        if narrowest > self._width:
            cause = f"this batch has {narrowest} scores a row, and the dump {self._width}"
            raise refusal(cause, "give the Writer the largest as width=", file=self._path)
        return arrays | {
            name: widened(arrays[name], each + self._width - narrowest) for name, each in widths.items()
        }

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Keeps other threads out, since the C writer has no lock and calls to it release the GIL."""
        # This comes first because a child may have inherited the lock from a thread that it lacks.
        if os.getpid() != self._owner:
            cause = "another process opened this writer, so what this one writes would be lost"
            remedy = "open a Writer in each process, on a shard of its own in one folder"
            raise refusal(cause, remedy, file=self._path)
        with self._lock:
            yield

    def _open_handle(self) -> int:
        if not self._guard.alive:
            raise refusal("the writer is closed", "append inside its `with` block", file=self._path)
        return self._handle

    def __enter__(self) -> "Writer":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, value: BaseException | None, trace: TracebackType | None
    ) -> None:
        if kind is None:
            self.close()
        else:
            self.abandon()


def _abandon_forgotten(handle: int, path: native.StrPath, owner: int) -> None:
    # A forked child, such as a data loader, must leave its parent's file alone.
    if os.getpid() == owner:
        native.function("writer_abandon")(handle)
        warnings.warn(f"{path} was not written, because its Writer was never closed", stacklevel=1)

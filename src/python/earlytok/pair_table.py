"""The table of paired tokens."""

import ctypes
import os
import warnings
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from . import native
from .analysis import call_on_dumps
from .result import Result

if TYPE_CHECKING:
    import pandas


class Pairs:
    """A row for each token that two runs both score. The dumps are read by each call of a method."""

    def __init__(self, dumps: tuple[Any, ...], options: dict[str, Any]) -> None:
        self._dumps, self._options = dumps, options

    def save(self, path: native.StrPath) -> Result:
        """Streams the table to a .csv file, or else as HDF5. The result describes it."""
        return self._export("write_pairs", native.encode(os.fspath(path)))

    def to_pandas(self) -> "pandas.DataFrame":
        """The whole table, with its text as categories. Its attrs name the runs and the horizon."""
        import pandas

        datasets = _Datasets()
        try:
            result = self._export("receive_pairs", native.Receiver(datasets.receive), None)
        except Exception as error:
            raise datasets.failure or error from None
        for finding in filter(None, [result.get("verdict"), *result.findings]):
            warnings.warn(finding, stacklevel=2)
        frame = pandas.DataFrame(datasets.take_columns(), copy=False)
        frame.attrs.update({key: result[key] for key in ("baseline", "candidate", "horizon")})
        return frame

    def _export(self, function: str, *destination: object) -> Result:
        def export(handles: Any, settings: int) -> Result:
            return Result(native.call(function, handles, len(self._dumps), *destination, settings))

        return call_on_dumps(self._dumps, dict(self._options), export)


def pairs(
    baseline: Any, candidate: Any, *more: Any, output: native.StrPath | None = None, **options: Any
) -> Pairs:
    """The tokens that compare pairs, with their text, contexts and losses. output is passed to Pairs.save."""
    table = Pairs((baseline, candidate, *more), options)
    if output is not None:
        table.save(output)
    return table


class _Datasets:
    """Gathers what the HDF5 file would hold."""

    def __init__(self) -> None:
        self.failure: BaseException | None = None
        self._numbers: dict[str, list[Any]] = defaultdict(list)
        self._texts: dict[str, list[str]] = defaultdict(list)

    def receive(self, _user: int | None, items: Any) -> bool:
        """An exception cannot pass through C, so it cancels the export and is kept."""
        try:
            if items:
                self._append(items.contents)
            else:
                self._numbers.clear()
                self._texts.clear()
        except BaseException as failure:
            self.failure = failure
        return self.failure is not None

    def _append(self, array: native.CArray) -> None:
        import numpy as np

        name, kind = native.decode(array.name), native.TYPES[array.type]
        if kind == "string":
            self._texts[name] += map(native.decode, (ctypes.c_char_p * array.rows).from_address(array.data))
        else:
            data = ctypes.string_at(array.data, array.rows * np.dtype(kind).itemsize)
            self._numbers[name].append(np.frombuffer(data, kind))

    def take_columns(self) -> dict[str, Any]:
        """In the order of the CSV file. Each dataset's parts are freed as they are joined."""
        import numpy as np
        import pandas

        lengths = np.concatenate(self._numbers.pop("length", [[]])).astype(np.int64)
        texts = self._texts.pop("texts", [])
        columns = {name: pandas.Categorical(names).repeat(lengths) for name, names in self._texts.items()}
        for name in list(self._numbers):
            is_loss = name.endswith("_nll")
            values = np.concatenate(self._numbers.pop(name), dtype=np.float64 if is_loss else np.int64)
            if name == "text":
                columns[name] = pandas.Categorical.from_codes(values, texts)
            elif name == "token" or name.endswith("_capped_context"):
                columns[name] = pandas.arrays.IntegerArray(values, values < 0)
            else:
                columns[name] = values
        return {name: columns.pop(name) for name in ("doc", "pos")} | columns

"""Results: the command's JSON as attributes, its tables as DataFrames, and every output format."""

import ctypes
import io
import json
import os
import weakref
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, get_args, get_type_hints

from . import native
from .errors import refusal
from .metrics import metrics_of

if TYPE_CHECKING:
    import pandas

FORMATS_BY_SUFFIX = {
    ".txt": "text",
    ".md": "markdown",
    ".csv": "csv",
    ".json": "json",
    ".tex": "latex",
    ".html": "html",
    ".svg": "svg",
    ".pdf": "pdf",
    ".png": "png",
    ".xml": "junit",
}

Status = Literal["measured", "sampled", "estimated", "unidentified", "untested"]


class Record(Mapping[str, Any]):
    """A JSON object whose members are attributes too. Subclasses give the types of the stable members."""

    def __init__(self, members: dict[str, Any]) -> None:
        self._members = members
        self._typed = {key: _typed(value, _hints(type(self)).get(key)) for key, value in members.items()}

    def __getitem__(self, key: str) -> Any:
        return self._typed[key]

    def __getattr__(self, name: str) -> Any:
        # A trailing underscore makes a keyword usable: bin.from_
        if name.startswith("_") or name.removesuffix("_") not in self._typed:
            raise AttributeError(f"{type(self).__name__} has no member {name!r}")
        return self[name.removesuffix("_")]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in self.items())})"

    def to_dict(self) -> dict[str, Any]:
        """Plain dicts and lists, as json.loads gives them."""
        return self._members


_hints = cache(get_type_hints)


def _typed(value: Any, hint: Any) -> Any:
    if isinstance(value, list):
        return [_typed(item, next(iter(get_args(hint)), None)) for item in value]
    if isinstance(value, dict):
        return (hint if hint in Record.__subclasses__() else Record)(value)
    return value


def _text_keys(value: Any, key: str = "") -> set[str]:
    """The names of the members that hold text, at any depth."""
    if isinstance(value, dict):
        return {found for name, member in value.items() for found in _text_keys(member, name)}
    if isinstance(value, list):
        return {found for item in value for found in _text_keys(item)}
    return {key} if isinstance(value, str) else set()


class Result(Record):
    """What an analysis found. It prints as the command's text, and shows as its HTML in a notebook."""

    def __init__(self, handle: int) -> None:
        self._handle = handle
        weakref.finalize(self, native.function("result_free"), handle)
        super().__init__(json.loads(self.render("json")))

    @property
    def findings(self) -> list[str]:
        """What the user should know about the input."""
        return native.texts("result_finding", self._handle)

    @property
    def tables(self) -> list[str]:
        """The names that to_pandas, render and save take."""
        return native.texts("result_table_name", self._handle)

    def metrics(self) -> dict[str, float]:
        """The headline figures as a flat dict for a logger. Those that cannot be had are left out."""
        return metrics_of(self._members)

    def render(self, format: str = "text", part: str | None = None) -> str:
        """The result as text, markdown, csv, json, latex, html or svg. part names one table or figure."""
        text = native.call("result_render", self._handle, native.encode(format), part and native.encode(part))
        try:
            return native.decode(ctypes.string_at(text))
        finally:
            native.function("free")(text)

    def save(self, path: native.StrPath, part: str | None = None) -> None:
        """Writes the format that path's extension names or, for any other path, a folder with all of them."""
        suffix = os.path.splitext(path)[1].lower()
        if suffix in FORMATS_BY_SUFFIX and not os.path.isdir(path):
            format = native.encode(FORMATS_BY_SUFFIX[suffix])
            native.call(
                "result_write", self._handle, format, part and native.encode(part), native.encode(path)
            )
        elif part is not None or (suffix[1:].isalpha() and not os.path.isdir(path)):
            raise refusal("the name gives no format", f"end it in {', '.join(FORMATS_BY_SUFFIX)}", file=path)
        else:
            native.call("result_write_folder", self._handle, native.encode(path))

    def to_pandas(self, table: str | None = None) -> "pandas.DataFrame":
        """One table, by default the first, with the columns of its CSV form."""
        import pandas

        name = self.tables[0] if table is None else table
        text = io.StringIO(self.render("csv", name))
        # CSV has no types, so a run named 007 would become 7. The JSON says which columns are text.
        texts = dict.fromkeys(_text_keys(json.loads(self.render("json", name))), str)
        # Before 3.1, pandas loses the last digit unless told not to.
        is_exact = [int(part) for part in pandas.__version__.split(".")[:2]] >= [3, 1]
        precision = {} if is_exact else {"float_precision": "round_trip"}
        return pandas.read_csv(text, keep_default_na=False, na_values=[""], dtype=texts, **precision)

    def __repr__(self) -> str:
        return self.render() + "".join(f"note: {finding}\n" for finding in self.findings)

    def _repr_html_(self) -> str:
        import html

        # The page has styles of its own, which a frame keeps from the notebook's.
        page = html.escape(self.render("html"))
        return f'<div><iframe sandbox srcdoc="{page}" style="width:100%;height:36em;border:0"></iframe></div>'

    def __reduce__(self) -> tuple[type[Record], tuple[dict[str, Any]]]:
        """A copy or a pickle is a Record: it keeps the numbers, but the C result cannot travel."""
        return Record, (self._members,)


class Run(Record):
    name: str
    tokens: int
    documents: int
    nll: float
    se: float | None
    ppl: float
    bits_per_byte: float | None


class PplResult(Result):
    runs: list[Run]


class Bin(Record):
    """With a measure, it has mean, within and p99 in place of nll and nll_within."""

    from_: int
    to: int
    tokens: int
    documents: int
    nll: float
    se: float | None
    nll_within: float | None


class Curve(Record):
    """With a measure, it has mean and p99 too."""

    name: str
    bins: list[Bin]


class CurveResult(Result):
    runs: list[Curve]


class Nonoverlapping(Record):
    ppl: float | None
    status: Status


class Sliding(Record):
    ppl: float | None
    stride: int | None
    status: Status
    low: float | None
    high: float | None


class Curse(Record):
    nats: float | None
    low: float | None
    high: float | None


class Window(Record):
    window: int
    nonoverlapping: Nonoverlapping
    sliding: Sliding
    curse: Curse


class Model(Record):
    name: str
    windows: list[Window]


class WindowsResult(Result):
    models: list[Model]


class Term(Record):
    """Across tokenizers, and with per="byte", it has bits_per_byte in place of nats."""

    nats: float | None
    se: float | None
    low: float | None
    high: float | None
    share: float | None
    status: Status


class Terms(Record):
    total: Term
    model: Term
    early: Term
    long_range: Term
    baseline_beyond: Term


class CompareResult(Result):
    tokens: int
    horizon: int
    terms: Terms


class GateRecord(Record):
    """True only if the gate passed, so that `assert earlytok.gate(...)` does what it says."""

    status: Literal["pass", "fail", "lacks evidence"]

    @property
    def exit_status(self) -> int:
        """As the command's."""
        return {"pass": 0, "fail": 1, "lacks evidence": 3}[self.status]

    def __bool__(self) -> bool:
        return self.exit_status == 0


class GateResult(Result, GateRecord):
    def __reduce__(self) -> tuple[type[Record], tuple[dict[str, Any]]]:
        """A plain Record would be true, so a gate that failed in a worker process would pass."""
        return GateRecord, (self._members,)

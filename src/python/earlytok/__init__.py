"""Separates the early-token curse from real long-range use, given per-token losses.

The analyses run in the C library, on files or on arrays in memory. `earlytok.run` goes from models to a
report, `earlytok.Callback` follows a Trainer, and `earlytok.score` has the parts of both.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .analysis import (
    check,
    compare,
    convert,
    curve,
    gate,
    plan,
    ppl,
    published,
    reach,
    report,
    slopes,
    tokens,
    windows,
)
from .dump import Dump
from .errors import Error, FileError, InputError, OutOfMemoryError
from .native import version
from .pair_table import Pairs, pairs
from .result import CompareResult, CurveResult, GateResult, PplResult, Record, Result, WindowsResult
from .writer import Writer

if TYPE_CHECKING:
    from .score import run as run
    from .score.callback import Callback as Callback

# These need the extra earlytok[score], so they are imported at their first use and are not in __all__.
_MODULES_BY_NAME = {"run": ".score", "Callback": ".score.callback"}

__all__ = [
    "CompareResult",
    "CurveResult",
    "Dump",
    "Error",
    "FileError",
    "GateResult",
    "InputError",
    "OutOfMemoryError",
    "Pairs",
    "PplResult",
    "Record",
    "Result",
    "WindowsResult",
    "Writer",
    "check",
    "compare",
    "convert",
    "curve",
    "gate",
    "pairs",
    "plan",
    "ppl",
    "published",
    "reach",
    "report",
    "slopes",
    "tokens",
    "version",
    "windows",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES_BY_NAME[name], __name__), name)

"""Separates the early-token curse from real long-range use, given per-token losses.

The analyses run in the C library, on files or on arrays in memory. `earlytok.score` gets losses out of a
transformers model.
"""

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
from .result import CompareResult, CurveResult, GateResult, PplResult, Record, Result, WindowsResult
from .writer import Writer

__all__ = [
    "CompareResult",
    "CurveResult",
    "Dump",
    "Error",
    "FileError",
    "GateResult",
    "InputError",
    "OutOfMemoryError",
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

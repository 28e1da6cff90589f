"""The C API of include/earlytok, through ctypes. Calls release the GIL."""

import ctypes
import os
from collections.abc import Callable
from ctypes import POINTER, c_char, c_char_p, c_double, c_int, c_size_t, c_void_p
from functools import cache
from itertools import count, takewhile
from typing import Any

from .errors import Error, FileError, InputError, OutOfMemoryError, refusal

StrPath = str | os.PathLike[str]


class CError(ctypes.Structure):
    _fields_ = (
        ("status", c_int),
        ("file", c_char * 512),
        ("place", c_char * 192),
        ("cause", c_char * 512),
        ("remedy", c_char * 1024),
    )


class CArray(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("data", c_void_p),
        ("type", c_int),
        ("rows", c_size_t),
        ("columns", c_size_t),
    )


class CSpelling(ctypes.Structure):
    _fields_ = (("id", ctypes.c_uint64), ("bytes", c_char_p), ("size", c_size_t))


class CKeyHelp(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("argument", c_char_p), ("help", c_char_p))


class CArrowLeaf(ctypes.Structure):
    _fields_ = (("field", c_size_t), ("number", c_size_t))


class CArrowRequest(ctypes.Structure):
    _fields_ = (
        ("path", c_char_p),
        ("container", c_int),
        ("leaves", POINTER(CArrowLeaf)),
        ("leaf_count", c_size_t),
        ("batch_items", c_size_t),
        ("progress", POINTER(c_double)),
    )


ArrowOpener = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(CArrowRequest), c_void_p, POINTER(CError))
Progress = ctypes.CFUNCTYPE(c_int, c_void_p, c_double)
Receiver = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(CArray))

# et_type in order, by numpy's names.
TYPES = (
    *("float64", "float32", "float16", "bfloat16", "int64", "int32", "int16", "int8"),
    *("uint64", "uint32", "uint16", "uint8", "string"),
)
EXCEPTIONS: dict[int, type[Error]] = {1: InputError, 2: FileError, 3: OutOfMemoryError}

ERROR = POINTER(CError)
ANALYSIS = (c_void_p, POINTER(c_void_p), c_size_t, c_void_p, ERROR)
SETTER = (c_int, c_void_p, c_char_p, c_char_p, ERROR)
# The result's type, then the arguments'. Any function not listed is an et_analysis.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "error_message": (c_char_p, ERROR, c_char_p, c_size_t),
    "free": (None, c_void_p),
    "dump_open": (c_void_p, c_char_p, ERROR),
    "dump_from_arrays": (c_void_p, POINTER(CArray), c_size_t, ERROR),
    "dump_set": SETTER,
    "dump_set_default": SETTER,
    "dump_close": (None, c_void_p),
    "dump_key": (POINTER(CKeyHelp), c_size_t),
    "options_new": (c_void_p,),
    "options_set": SETTER,
    "options_set_progress": (None, c_void_p, Progress, c_void_p),
    "options_free": (None, c_void_p),
    "result_finding": (c_char_p, c_void_p, c_size_t),
    "result_table_name": (c_char_p, c_void_p, c_size_t),
    "result_render": (c_void_p, c_void_p, c_char_p, c_char_p, ERROR),
    "result_write": (c_int, c_void_p, c_char_p, c_char_p, c_char_p, ERROR),
    "result_write_folder": (c_int, c_void_p, c_char_p, ERROR),
    "result_free": (None, c_void_p),
    "writer_open": (c_void_p, c_char_p, ERROR),
    "writer_set": SETTER,
    "writer_append": (c_int, c_void_p, POINTER(CArray), c_size_t, ERROR),
    "writer_spell": (c_int, c_void_p, POINTER(CSpelling), c_size_t, ERROR),
    "writer_finish": (c_int, c_void_p, ERROR),
    "writer_abandon": (None, c_void_p),
    "write_pairs": (c_void_p, POINTER(c_void_p), c_size_t, c_char_p, c_void_p, ERROR),
    "receive_pairs": (c_void_p, POINTER(c_void_p), c_size_t, Receiver, c_void_p, c_void_p, ERROR),
    "convert": (c_int, c_void_p, c_char_p, c_void_p, ERROR),
}


def _open_arrow(_user: int | None, request: Any, stream: int, error: Any) -> int:
    """The et_arrow_opener. pyarrow is imported only when a file needs it."""
    try:
        from .arrow import export

        export(request.contents, stream)
    except ImportError as failure:
        cause, remedy = f"reading this file needs pyarrow: {failure}", "pip install pyarrow"
    except Exception as failure:
        cause, remedy = f"cannot read this file: {failure}", "copy or write it again"
    else:
        return 0
    error.contents.cause = cause.partition("\n")[0].encode(errors="replace")[: CError.cause.size - 1]
    error.contents.remedy = remedy.encode()
    return -1


# The library keeps a pointer to it.
_ARROW_OPENER = ArrowOpener(_open_arrow)


@cache
def library() -> ctypes.CDLL:
    """The library that EARLYTOK_LIBRARY names, else the installed one, else that of the checkout."""
    package = os.path.dirname(os.path.abspath(__file__))
    places = [os.path.join(package, folder, "libearlytok.so") for folder in ("lib", "../../../build/python")]
    path = os.environ.get("EARLYTOK_LIBRARY") or next(filter(os.path.exists, places), None)
    if path is None:
        raise FileError("the C library is missing; run `pip install .` or `make`")
    loaded = ctypes.CDLL(path)
    # In a forked child, HDF5's exit handler would write stale pages over a file that the parent has open.
    loaded.H5dont_atexit()
    loaded.et_set_arrow_opener(_ARROW_OPENER, None)
    return loaded


@cache
def function(name: str) -> Callable[..., Any]:
    found = library()[f"et_{name}"]
    found.restype, *arguments = PROTOTYPES.get(name, ANALYSIS)
    found.argtypes = arguments
    return found


def call(name: str, *arguments: object) -> Any:
    """Calls a function whose last argument is an et_error, and raises that error if it fails."""
    error = CError()
    result = function(name)(*arguments, error)
    if result is None or result == -1:
        buffer = ctypes.create_string_buffer(2 * ctypes.sizeof(error))
        message = function("error_message")(error, buffer, len(buffer))
        parts = (message, error.file, error.place, error.cause, error.remedy)
        raise EXCEPTIONS.get(error.status, Error)(*map(decode, parts))
    return result


def encode(text: StrPath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise refusal(f"{text!r} holds a NUL character", "remove it")
    return encoded


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def texts(name: str, handle: int) -> list[str]:
    """Every text of a function that takes an index and gives NULL past the last."""
    found = (function(name)(handle, index) for index in count())
    return [decode(text) for text in takewhile(lambda text: text is not None, found)]


@cache
def dump_keys() -> dict[str, bool]:
    """Each key of a dump, and whether it may stand alone."""
    keys = (key.contents for key in takewhile(bool, map(function("dump_key"), count())))
    return {decode(key.name).replace("-", "_"): key.argument.startswith(b"[") for key in keys}


def spell(value: object) -> bytes:
    """A value as it would be typed on the command line."""
    if isinstance(value, bool):
        return b"yes" if value else b"no"
    if isinstance(value, list | tuple):
        return b",".join(map(spell, value))
    return encode(value if isinstance(value, os.PathLike) else str(value))


def version() -> str:
    """The version of the C library."""
    return decode(function("version")())

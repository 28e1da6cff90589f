"""The analyses. Each does what the command of the same name does.

A dump is a Dump or anything that Dump takes. A keyword is an option of the command, with _ for -, or a key
that applies to every dump. `progress` is a function that is given the share of the current pass that is done.
"""

import ctypes
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from . import native
from .dump import Dump
from .errors import OutOfMemoryError
from .result import CompareResult, CurveResult, GateResult, PplResult, Result, WindowsResult

T = TypeVar("T")
R = TypeVar("R", bound=Result)
SIGNAL_SECONDS = 0.05


def ppl(*dumps: Any, **options: Any) -> PplResult:
    """Perplexity of each dump."""
    return _analyse("ppl", PplResult, dumps, options)


def curve(*dumps: Any, **options: Any) -> CurveResult:
    """Loss by context for each dump, or in its place a measure, as with measure="kl"."""
    return _analyse("curve", CurveResult, dumps, options)


def windows(*dumps: Any, **options: Any) -> WindowsResult:
    """Sliding-window against nonoverlapping perplexity for each model among the dumps."""
    return _analyse("windows", WindowsResult, dumps, options)


def compare(baseline: Any, candidate: Any, *more: Any, **options: Any) -> CompareResult:
    """Splits the candidate's gain by cause. Further dumps supply losses at other contexts."""
    return _analyse("compare", CompareResult, (baseline, candidate, *more), options)


def gate(baseline: Any, candidate: Any = ..., *more: Any, **options: Any) -> GateResult:
    """Checks each candidate against limits such as max_increase="2%". The result is true if all pass.

    max_kl and min_agreement can also judge one dump alone.
    """
    dumps = (baseline,) if candidate is ... else (baseline, candidate, *more)
    return _analyse("gate", GateResult, dumps, options)


def reach(*dumps: Any, **options: Any) -> Result:
    """How far back each model's context still lowers its loss, and where it breaks."""
    return _analyse("reach", Result, dumps, options)


def tokens(*dumps: Any, **options: Any) -> Result:
    """Which tokens the long-range gain comes from. show=N adds the passages that gain and lose most."""
    return _analyse("tokens", Result, dumps, options)


def check(*dumps: Any, **options: Any) -> Result:
    """What was understood of each dump, and every finding."""
    return _analyse("check", Result, dumps, options)


def report(*dumps: Any, output: native.StrPath | None = None, **options: Any) -> Result:
    """Every analysis that the dumps allow. output, a folder or a file, is passed to Result.save."""
    result = _analyse("report", Result, dumps, options)
    if output is not None:
        result.save(output)
    return result


def plan(*pilot: Any, **options: Any) -> Result:
    """The runs that give a split and, from the dumps of a pilot, how much text they need."""
    return _analyse("plan", Result, pilot, options)


def slopes(**options: Any) -> Result:
    """ALiBi's slopes and each head's reach."""
    return _analyse("slopes", Result, (), options)


def published(table: native.StrPath, **options: Any) -> Result:
    """The split from a table of published perplexities."""
    return _analyse("published", Result, (), {"file": table, **options})


def convert(dump: Any, output: native.StrPath, **options: Any) -> None:
    """Writes a DataFrame, a .pt file or any other dump as HDF5, or as CSV to a .csv file."""
    path = native.encode(os.fspath(output))
    call_on_dumps(
        [dump], options, lambda handles, settings: native.call("convert", handles[0], path, settings)
    )


def _analyse(name: str, kind: type[R], dumps: Sequence[Any], options: dict[str, Any]) -> R:
    return call_on_dumps(
        dumps, options, lambda handles, settings: kind(native.call(name, handles, len(dumps), settings))
    )


def call_on_dumps(sources: Sequence[Any], options: dict[str, Any], action: Callable[[Any, int], T]) -> T:
    """Calls action with the open dumps and the et_options.

    It runs on a thread of its own, because Python handles a signal only between bytecodes of the main thread.
    Whatever a handler raises there, as for Ctrl-C, cancels the C code through its progress callback.
    """
    dumps = [source if isinstance(source, Dump) else Dump(source) for source in sources]
    on_progress = options.pop("progress", None)
    results: list[T] = []
    failures: list[BaseException] = []
    done = threading.Event()

    def poll(_user: int | None, fraction: float) -> bool:
        try:
            if on_progress is not None and not failures:
                on_progress(fraction)
        except BaseException as failure:
            failures.append(failure)
        return bool(failures)

    def work() -> None:
        try:
            with ExitStack() as stack:
                callback = native.Progress(poll)
                results.append(action(*_prepare(stack, dumps, options, callback)))
        except BaseException as failure:
            failures.append(failure)
        finally:
            done.set()

    worker = threading.Thread(target=work, name="earlytok")
    try:
        worker.start()
        # A signal that comes just before the wait begins does not end it.
        while not done.wait(SIGNAL_SECONDS):
            pass
    except BaseException as failure:
        failures.insert(0, failure)
        if worker.ident is not None:
            done.wait()
    if failures:
        raise failures[0]
    return results[0]


def _prepare(
    stack: ExitStack, dumps: list[Dump], options: dict[str, Any], callback: object
) -> tuple[Any, int]:
    keys = {name: value for name, value in options.items() if dumps and name in native.dump_keys()}
    settings = native.function("options_new")()
    if settings is None:
        raise OutOfMemoryError("out of memory")
    stack.callback(native.function("options_free"), settings)
    native.function("options_set_progress")(settings, callback, None)
    for name, value in options.items():
        if name not in keys and value is not None:
            native.call("options_set", settings, native.encode(name.replace("_", "-")), native.spell(value))
    return (ctypes.c_void_p * len(dumps))(*(dump.open(stack, keys) for dump in dumps)), settings

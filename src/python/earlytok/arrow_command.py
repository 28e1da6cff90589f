"""earlytok-arrow: the earlytok command itself, run inside Python so that it can read Parquet and Arrow.

The native command becomes this program when it meets such a dump. The package's library holds the command's
own main, so the options, the output and the exit status are the same.
"""

import ctypes
import os
import signal
import sys

from . import native

# The parameters of glibc's mallopt.
TRIM_THRESHOLD, MMAP_THRESHOLD, ARENA_MAX = -1, -3, -8


def _share_one_allocator() -> None:
    """By default both pyarrow and glibc keep freed memory for each thread, which adds up to over 256 MB."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(ARENA_MAX, 2)
        # Each batch then reuses the memory of the last, and does not fault in fresh pages.
        mallopt(MMAP_THRESHOLD, 4 << 20)
        mallopt(TRIM_THRESHOLD, 16 << 20)


def main() -> None:
    # The command held Ctrl-C back while Python started, which would have answered it with a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    # pyarrow works without numpy, and then takes half as long to import.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    _share_one_allocator()
    if not hasattr(native.library(), "main"):
        print("earlytok: EARLYTOK_LIBRARY names a library without the command; unset it", file=sys.stderr)
        sys.exit(2)
    words = [os.fsencode(word) for word in sys.argv]
    status = native.library().main(len(words), (ctypes.c_char_p * (len(words) + 1))(*words))
    # All is written, and Python's own clean-up would only take time.
    os._exit(status)

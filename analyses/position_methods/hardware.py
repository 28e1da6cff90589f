"""Device choice and the settings that make a small model fast on it."""

import ctypes
import platform

import torch

_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def tune_cpu(threads: int = 1) -> None:
    """Set up this process for training or scoring; call once, before any tensor work."""
    torch.set_num_threads(threads)
    # ALiBi gives distant keys denormal weights, which many CPUs handle slowly.
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory: faulting the same buffers back in costs a quarter of a step.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def has_native_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32, so only hardware support counts."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())

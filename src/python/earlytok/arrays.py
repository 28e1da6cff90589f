"""Describes numpy arrays and torch tensors to the C library, which reads them in place."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import native
from .errors import refusal

# numpy has no bfloat16, so its bits travel in a type of their own.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])


def as_numpy(values: Any) -> NDArray[Any]:
    """values as a numpy array, without a copy where it is one already or is a tensor on the CPU."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(values, torch.Tensor):
        tensor = values.detach().cpu()
        is_bfloat16 = tensor.dtype == torch.bfloat16
        values = tensor.view(torch.int16).numpy().view(BFLOAT16) if is_bfloat16 else tensor.numpy()
    elif torch is not None and isinstance(values, list | tuple) and values and torch.is_tensor(values[0]):
        values = np.stack([as_numpy(item) for item in values])
    elif isinstance(values, np.ma.MaskedArray):
        values = values.filled(np.nan if values.dtype.kind == "f" else None)
    array: NDArray[Any] = np.asarray(values)
    if array.dtype.name == "bfloat16":
        return array.view(BFLOAT16)
    return _from_objects(array) if array.dtype == object else array


def _from_objects(array: NDArray[Any]) -> NDArray[Any]:
    """Numbers among missing values become floats with NaN. Anything else is text."""
    first = next((item for item in array.flat if not is_missing(item)), 0.0)
    if not isinstance(first, int | float | np.number):
        return array
    numbers = np.array([np.nan if is_missing(item) else item for item in array.flat])
    return numbers.reshape(array.shape) if numbers.dtype.kind in "biuf" else array


def is_missing(item: object) -> bool:
    return item is None or type(item).__name__ == "NAType" or (isinstance(item, float) and item != item)


def is_float(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "f" or array.dtype == BFLOAT16


def widened(array: NDArray[Any], width: int) -> NDArray[Any]:
    """Pads the last axis with cells that mean unscored: NaN among floats, else zero or empty text."""
    if array.shape[-1] >= width:
        return array
    result = np.zeros((*array.shape[:-1], width), array.dtype)
    if array.dtype == BFLOAT16:
        result["bfloat16"] = 0x7FC0
    elif array.dtype.kind in "fO":
        result[...] = np.nan
    result[..., : array.shape[-1]] = array
    return result


class Described:
    """An array of et_array, which keeps alive all that it points to."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._owned: list[object] = []
        self.count = len(arrays)
        self.pointer = (native.CArray * self.count)(*(self._describe(*item) for item in arrays.items()))

    def release(self) -> None:
        self._owned.clear()

    def _describe(self, name: str, array: NDArray[Any]) -> native.CArray:
        if array.ndim not in (1, 2):
            remedy = "give one value a token: a flat array, or a row for each window"
            raise refusal(f"the array '{name}' has the shape {array.shape}", remedy)
        if array.dtype == BFLOAT16:
            kind = "bfloat16"
        elif array.dtype.kind == "b":
            kind = "uint8"
        elif array.dtype.kind in "iuf":
            kind = array.dtype.name if array.dtype.name in native.TYPES else "float64"
            array = array.astype(kind, copy=False)
        else:
            kind, array = "string", self._text_pointers(array)
        array = np.require(array, requirements=["C", "A"])
        self._owned.append(array)
        rows, columns = (*array.shape, 0)[:2] if array.size else (0, 0)
        return native.CArray(native.encode(name), array.ctypes.data, native.TYPES.index(kind), rows, columns)

    def _text_pointers(self, array: NDArray[Any]) -> NDArray[np.uintp]:
        """Encodes each run of equal texts once, since a document's id repeats for all of its tokens."""
        flat = array.reshape(-1)
        changes = np.ones(len(flat), bool)
        try:
            changes[1:] = flat[1:] != flat[:-1]
        except (TypeError, ValueError):  # pandas' NA and nested arrays have no truth value
            changes[1:] = True
        firsts = np.flatnonzero(changes)
        encoded = [_encode(item) for item in flat[firsts].tolist()]
        block = np.frombuffer(b"\0".join([*encoded, b""]), np.uint8)
        self._owned.append(block)
        offsets = np.cumsum([0, *(len(text) + 1 for text in encoded)])[:-1]
        pointers = (block.ctypes.data + offsets).astype(np.uintp)
        return np.repeat(pointers, np.diff(firsts, append=len(flat))).reshape(array.shape)


def _encode(item: object) -> bytes:
    if is_missing(item):
        return b""
    encoded = item if isinstance(item, bytes) else str(item).encode(errors="backslashreplace")
    return encoded.replace(b"\0", b"\\0")

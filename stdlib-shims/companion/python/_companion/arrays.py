"""Numeric arrays as raw bytes. It runs on either NumPy."""

from __future__ import annotations

import sys
import warnings
from typing import Any

NUMERIC = "?bBhHiIlLqQefdFD"
# A smaller array travels inside its message, which saves a system call.
LARGE = 1 << 15


def numpy() -> Any:
    return sys.modules.get("numpy") or __import__("numpy")


def is_numeric(dtype: Any) -> bool:
    return bool(dtype.char in NUMERIC and dtype.isnative)


def pack(array: Any, buffers: list[Any]) -> tuple[Any, ...]:
    order = "F" if array.ndim > 1 and array.flags.f_contiguous and not array.flags.c_contiguous else "C"
    if array.nbytes < LARGE:
        return array.dtype.char, array.shape, order, array.tobytes(order)
    buffers.append(array.ravel(order).view("u1"))
    return array.dtype.char, array.shape, order, None


def unpack(packed: tuple[Any, ...], channel: Any) -> Any:
    """An array that owns its memory, so that each view of it holds a reference to it."""
    dtype, shape, order, data = packed
    if data is not None:
        return numpy().frombuffer(data, dtype).reshape(shape, order=order).copy(order)
    # In pyp, `empty` gives untouched pages, whose faults would cost several times the transfer.
    array = numpy().ones(shape, dtype, order)
    channel.fill(array.ravel(order).view("u1"))
    return array


def place(view: Any, whole: Any) -> tuple[Any, ...] | None:
    """In real NumPy: what `part` takes, if the view lies in an array whose copy has its elements in the same order."""
    if view.dtype != whole.dtype or not view.size or not (whole.flags.c_contiguous or whole.flags.f_contiguous):
        return None
    start = view.ctypes.data - whole.ctypes.data
    spans = [(length - 1) * stride for length, stride in zip(view.shape, view.strides, strict=True)]
    low, high = start + sum(min(span, 0) for span in spans), start + sum(max(span, 0) for span in spans)
    if low < 0 or high >= whole.nbytes or any(step % view.itemsize for step in (start, *view.strides)):
        return None
    return start // view.itemsize, view.shape, view.strides


def part(whole: Any, first: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
    flat = whole.ravel("C" if whole.flags.c_contiguous else "F")
    return numpy().lib.stride_tricks.as_strided(flat[first:], shape, strides)


def differ(array: Any, seen: Any) -> bool:
    if array.nbytes < LARGE:
        return bool(array.tobytes() != seen.tobytes())
    return array.size != seen.size or array.dtype != seen.dtype or bool(_changed(array, seen).any())


def update(array: Any, seen: Any, new: Any) -> None:
    """Writes only what the other side changed, since another view may have changed the rest of the memory."""
    if not array.size == seen.size == new.size or not array.dtype == seen.dtype == new.dtype:
        warnings.warn("an array that pyp shares with CPython was resized on one side only", RuntimeWarning, 2)
        return
    new = new.reshape(array.shape)
    writeable, array.flags.writeable = array.flags.writeable, True
    numpy().copyto(array, new, where=_changed(new, seen))
    array.flags.writeable = writeable


def _changed(array: Any, seen: Any) -> Any:
    """Bits are compared, because `==` is wrong about NaNs and zeros."""
    seen = seen.reshape(array.shape)
    if array.dtype.kind == "c":
        return _changed(array.real, seen.real) | _changed(array.imag, seen.imag)
    bits = f"u{array.itemsize}"
    return array.view(bits) != seen.view(bits)

"""Packing bits into bytes, and writing integers in other bases."""

from operator import index

import numpy as np
from numpy._arguments import Any, normalize_axis_index, order_of, shape_with

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def packbits(a: Any, /, axis: Any = None, bitorder: str = "big") -> Any:
    """Packs each eight truth values along an axis into a byte."""
    a = np.asarray(a)
    if a.dtype.kind not in "biu":
        raise TypeError("Expected an input array of integer or boolean data type")
    values = _bit_values(bitorder)
    a, axis = _along(a, axis)
    lines = a.swapaxes(axis, -1)
    count = (lines.shape[-1] + 7) // 8
    bits = np.zeros((*lines.shape[:-1], count * 8), np.uint8)
    bits[..., : lines.shape[-1]] = lines != 0
    packed = (bits.reshape((*lines.shape[:-1], count, 8)) * values).sum(-1, np.uint8)
    return packed.swapaxes(axis, -1).copy(order_of(a))


def unpackbits(a: Any, /, axis: Any = None, count: Any = None, bitorder: str = "big") -> Any:
    """Spreads each byte into eight bits along an axis. `count` is how many to give, or if negative to drop."""
    a = np.asarray(a)
    if a.dtype != np.uint8:
        raise TypeError("Expected an input array of unsigned byte data type")
    values = _bit_values(bitorder)
    a, axis = _along(a, axis)
    lines = a.swapaxes(axis, -1)
    total = lines.shape[-1] * 8
    count = total if count is None else index(count) + (total if count < 0 else 0)
    if count < 0:
        raise ValueError("-count larger than number of elements")
    bits = (lines[..., None] & values != 0).reshape((*lines.shape[:-1], total))
    result = np.zeros(shape_with(a.shape, axis, count), np.uint8, order_of(a))
    result.swapaxes(axis, -1)[..., :total] = bits[..., :count]
    return result


def _bit_values(bitorder: str) -> Any:
    if bitorder not in ("big", "little"):
        raise ValueError("'order' must be either 'little' or 'big'")
    values = np.array([1, 2, 4, 8, 16, 32, 64, 128], np.uint8)
    return values[::-1] if bitorder == "big" else values


def _along(a: Any, axis: Any) -> tuple[Any, int]:
    if axis is None or a.ndim == 0:
        a = a.ravel()
    return a, normalize_axis_index(axis or 0, a.ndim)


def binary_repr(num: Any, width: int | None = None) -> str:
    """An integer in binary. With a width, a negative one is in two's complement."""
    number = index(num)
    if width is None:
        return format(number, "b")
    needed = number.bit_length() if number >= 0 else (~number).bit_length() + 1
    if number and width < needed:
        raise ValueError(f"Insufficient bit {width=} provided for binwidth={needed}")
    return format(number if number >= 0 else number + (1 << index(width)), "b").zfill(width)


def base_repr(number: Any, base: int = 2, padding: int = 0) -> str:
    """An integer in a base up to 36, after `padding` zeros."""
    if base > len(_DIGITS):
        raise ValueError("Bases greater than 36 not handled in base_repr.")
    if base < 2:
        raise ValueError("Bases less than 2 not handled in base_repr.")
    rest, digits = abs(int(number)), ""
    while rest:
        rest, digit = divmod(rest, index(base))
        digits = _DIGITS[digit] + digits
    return ("-" if number < 0 else "") + "0" * padding + digits or "0"

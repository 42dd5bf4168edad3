"""Picking and placing elements by indices or conditions, and converting between flat and tuple indices."""

from math import prod

import numpy as np
from numpy._arguments import Any, as_shape, deliver, normalize_axis_index, shape_along, weak_or_array


def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    """From each line of `arr` along an axis, the elements that the same line of `indices` names."""
    if axis is None:
        arr, axis = _flat_for(arr, indices), 0
    return arr[_subscript(arr, indices, axis)]


def put_along_axis(arr: Any, indices: Any, values: Any, axis: Any) -> None:
    """Sets the elements that `take_along_axis` would read."""
    if axis is None:
        flat = _flat_for(arr, indices).copy()
        put_along_axis(flat, indices, values, 0)
        arr[...] = flat.reshape(arr.shape)
    else:
        arr[_subscript(arr, indices, axis)] = values


def _flat_for(a: Any, indices: Any) -> Any:
    if indices.ndim != 1:
        raise ValueError("when axis=None, `indices` must have a single dimension.")
    return a.ravel()


def _subscript(a: Any, indices: Any, axis: Any) -> tuple[Any, ...]:
    axis = normalize_axis_index(axis, a.ndim)
    if indices.dtype.kind not in "iu":
        raise IndexError("`indices` must be an integer array")
    if indices.ndim != a.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    return tuple(
        [indices if i == axis else np.arange(n).reshape(shape_along(i, a.ndim)) for i, n in enumerate(a.shape)]
    )


def argwhere(a: Any) -> Any:
    """The indices of the nonzero elements, one element to a row."""
    a = np.asarray(a)
    return np.array(a.nonzero()).T if a.ndim else np.empty((1 if a else 0, 0), np.intp)


def flatnonzero(a: Any) -> Any:
    """The flat indices of the nonzero elements."""
    return np.ravel(a).nonzero()[0]


def extract(condition: Any, arr: Any) -> Any:
    """The elements where `condition` holds, with both flattened."""
    return np.ravel(arr).take(flatnonzero(condition))


def compress(condition: Any, a: Any, axis: Any = None, out: Any = None) -> Any:
    """The slices along an axis where `condition` holds."""
    if np.ndim(condition) != 1:
        raise ValueError("condition must be a 1-d array")
    return np.take(a, flatnonzero(condition), axis, out)


def place(arr: Any, mask: Any, vals: Any) -> None:
    """Puts `vals`, in turn and over and over, where `mask` holds."""
    if not isinstance(arr, np.ndarray):
        raise TypeError(f"argument 1 must be numpy.ndarray, not {type(arr).__name__}")
    if np.size(mask) != arr.size:
        raise ValueError("place: mask and data must be the same size")
    places = flatnonzero(mask)
    values = vals.astype(arr.dtype, casting="safe") if isinstance(vals, np.ndarray) else np.array(vals, arr.dtype)
    if places.size and not values.size:
        raise ValueError("Cannot insert from an empty array!")
    arr.put(places, values)


def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    """At each position, the choice whose condition is the first to hold."""
    if len(condlist) != len(choicelist):
        raise ValueError("list of cases must be same length as list of conditions")
    if len(condlist) == 0:
        raise ValueError("select with an empty condition list is not possible")
    conditions = list(map(np.asarray, condlist))
    for i, condition in enumerate(conditions):
        if condition.dtype.kind != "b":
            raise TypeError(f"invalid entry {i} in condlist: should be boolean ndarray")
    choices = [weak_or_array(choice) for choice in (*choicelist, default)]
    result = np.empty(np.broadcast_shapes(*map(np.shape, conditions + choices)), np.result_type(*choices))
    result[...] = np.asarray(choices.pop())
    while choices:
        np.copyto(result, np.asarray(choices.pop()), where=conditions.pop())
    return result


def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Any:
    """Applies each function or constant where its condition holds. One more applies where none does."""
    x = np.asanyarray(x)
    if np.isscalar(condlist) or (x.ndim and not isinstance(condlist[0], (list, np.ndarray))):
        condlist = [condlist]
    masks = list(np.asarray(condlist, bool))
    count = len(masks)
    if len(funclist) == count + 1:
        masks.append(~np.any(masks, axis=0))
    elif len(funclist) != count:
        raise ValueError(f"with {count} condition(s), either {count} or {count + 1} functions are expected")
    result = np.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif mask.any():
            result[mask] = piece(x[mask], *args, **kw)
    return result


def choose(a: Any, choices: Any, out: Any = None, mode: str = "raise") -> Any:
    """At each position, the element of the choice that `a` names there."""
    which = np.asarray(a).astype(np.intp, casting="safe")
    options = [weak_or_array(choice) for choice in choices]
    if not options:
        raise ValueError("0-length sequence.")
    shape = np.broadcast_shapes(*map(np.shape, options), which.shape)
    which = _confine(which, len(options), mode, "invalid entry in choice array")
    table = np.empty((len(options), *shape), np.result_type(*options))
    for i, option in enumerate(options):
        table[i] = option
    size = prod(shape)
    return deliver(table.take(which * size + np.arange(size).reshape(shape)), out)


def _confine(indices: Any, length: int, mode: str, complaint: str) -> Any:
    if mode == "wrap":
        return indices % length
    if mode == "clip":
        return indices.clip(0, length - 1)
    if mode != "raise":
        raise ValueError(f"clipmode must be one of 'clip', 'raise', or 'wrap' (got {mode!r})")
    if indices.size and (indices.min() < 0 or indices.max() >= length):
        raise ValueError(complaint)
    return indices


def unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[Any, ...]:
    """For flat indices into an array of some shape, the index along each axis."""
    lengths = as_shape(shape)
    is_scalar = type(indices) is int or type(indices) is np.intp
    rest: Any = int(indices) if is_scalar else _as_indices(indices)
    size = _size(lengths, order)
    if not is_scalar and rest.ndim and not lengths:
        raise ValueError("multiple indices are not supported for 0d arrays")
    outside = (rest < 0) | (rest >= size)
    if outside if is_scalar else outside.any():
        raise ValueError(f"index {np.extract(outside, rest)[0]} is out of bounds for array with size {size}")
    coordinates = []
    for length in lengths[::-1] if order == "C" else lengths:
        rest, coordinate = divmod(rest, length)
        coordinates.append(np.intp(coordinate) if is_scalar else coordinate)
    return tuple(coordinates[::-1] if order == "C" else coordinates)


def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: str = "C") -> Any:
    """For indices along each axis of some shape, the flat indices."""
    lengths = as_shape(dims)
    size = _size(lengths, order)
    if len(multi_index) != len(lengths):
        raise ValueError(f"parameter multi_index must be a sequence of length {len(lengths)}")
    modes = [mode] * len(lengths) if isinstance(mode, str) else mode
    if len(modes) != len(lengths):
        raise ValueError(f"list of clipmodes has wrong length ({len(modes)} instead of {len(lengths)})")
    axes = list(zip(map(_as_indices, multi_index), lengths, modes, strict=True))
    flat = np.intp(0)
    for coordinate, length, each_mode in axes if order == "C" else axes[::-1]:
        if size == 0 and coordinate.size:
            raise ValueError("cannot unravel if shape has zero entries (is empty).")
        flat = flat * length + _confine(coordinate, length, each_mode, "invalid entry in coordinates array")
    return flat


def _size(lengths: tuple[int, ...], order: str) -> int:
    if order != "C" and order != "F":
        raise ValueError("only 'C' or 'F' order is permitted")
    size = prod(lengths)
    if size >= 1 << 63:
        raise ValueError(
            "dimensions are too large; arrays and shapes with a total size greater than 'intp' are not supported."
        )
    return size


def _as_indices(indices: Any) -> Any:
    indices = np.asarray(indices)
    if indices.dtype.kind not in "biu":
        raise TypeError("only int indices permitted")
    return indices.astype(np.intp, order="C", copy=False)

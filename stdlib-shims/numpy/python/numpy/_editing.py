"""Copies of an array with elements added or taken out."""

from math import prod

import numpy as np
from numpy._arguments import ALL, Any, as_tuple, normalize_axis_index, normalize_axis_tuple, order_of, shape_with


def append(arr: Any, values: Any, axis: Any = None) -> Any:
    """A copy with `values` at the end. Without an axis, both are flattened."""
    if axis is None:
        return np.concatenate((np.ravel(arr), np.ravel(values)))
    return np.concatenate((arr, values), axis)


def insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    """A copy with `values` put before the indices `obj`."""
    a, axis, order = _along(arr, axis)
    n = a.shape[axis]
    before = (ALL,) * axis
    places = np.arange(*obj.indices(n)) if isinstance(obj, slice) else np.array(obj)
    if places.dtype.kind == "b":
        if places.ndim != 1:
            raise ValueError("boolean array argument obj to insert must be one dimensional")
        places = places.nonzero()[0]
    if places.ndim > 1:
        raise ValueError("index array argument obj to insert must be one dimensional or scalar")

    if places.size == 1:
        place = places.item()
        if not -n <= place <= n:
            raise IndexError(f"index {place} is out of bounds for axis {axis} with size {n}")
        values = np.array(values, a.dtype, copy=None, ndmin=a.ndim)
        if places.ndim == 0 and axis:
            # As with a subscript, a lone index stands for a slice that lacks the axis.
            values = np.moveaxis(values, 0, axis)
        start = place + n if place < 0 else place
        stop = start + values.shape[axis]
        result = np.empty(shape_with(a.shape, axis, n + values.shape[axis]), a.dtype, order)
        result[(*before, slice(start))] = a[(*before, slice(start))]
        result[(*before, slice(start, stop))] = values
        result[(*before, slice(stop, None))] = a[(*before, slice(start, None))]
        return result

    places = places.astype(np.intp, casting="same_kind" if places.size else "unsafe")
    places[places < 0] += n
    # Each value is pushed along by those that go in before it.
    places[places.argsort(kind="stable")] += np.arange(len(places))
    is_old = np.ones(n + len(places), bool)
    is_old[places] = False
    result = np.empty(shape_with(a.shape, axis, len(is_old)), a.dtype, order)
    result[(*before, places)] = values
    result[(*before, is_old)] = a
    return result


def delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    """A copy without the slices at `obj`: an index, a slice, a sequence of indices or a mask."""
    a, axis, order = _along(arr, axis)
    n = a.shape[axis]
    keep = np.ones(n, bool)
    if not isinstance(obj, slice):
        places = np.asarray(obj)
        if places.dtype.kind == "b" and places.shape != (n,):
            raise ValueError(
                f"boolean array argument obj to delete must be one dimensional and match the axis length of {n}"
            )
        if places.size != 1 or places.dtype.kind not in "iu":
            keep[places if places.size else slice(0)] = False
            return a[(ALL,) * axis + (keep,)]
        obj = places.item()
        if not -n <= obj < n:
            raise IndexError(f"index {obj} is out of bounds for axis {axis} with size {n}")
    keep[obj] = False
    return np.asarray(a.take(keep.nonzero()[0], axis), order=order)


def _along(arr: Any, axis: Any) -> tuple[Any, int, str]:
    """The array to edit, the axis, and the layout of the result."""
    a = np.asarray(arr)
    if axis is None:
        return a.ravel(), 0, "C"
    return a, normalize_axis_index(axis, a.ndim), order_of(a)


def resize(a: Any, new_shape: Any) -> Any:
    """An array of a new shape, filled with the elements of `a` over and over."""
    shape = as_tuple(new_shape)
    if min(shape, default=0) < 0:
        raise ValueError("all elements of `new_shape` must be non-negative")
    flat = np.ravel(a)
    size = prod(map(int, shape))
    if flat.size == 0 or size == 0:
        return np.zeros(shape, flat.dtype)
    return np.tile(flat, (size + flat.size - 1) // flat.size)[:size].reshape(shape)


def trim_zeros(filt: Any, trim: str = "fb", axis: Any = None) -> Any:
    """`filt` without the zeros at its front, its back or both."""
    a = np.asarray(filt)
    trim = trim.lower()
    if trim not in ("f", "b", "fb", "bf"):
        raise ValueError(f"unexpected character(s) in `trim`: {trim!r}")
    axes = range(a.ndim) if axis is None else normalize_axis_tuple(axis, a.ndim, "axis")
    if not axes:
        return filt
    box = [ALL] * a.ndim
    nonzero = a.nonzero()
    for each in axes:
        at = nonzero[each]
        if at.size:
            box[each] = slice(at.min() if "f" in trim else None, at.max() + 1 if "b" in trim else None)
        else:
            box[each] = slice(0)
    return filt[box[0]] if a.ndim == 1 else filt[tuple(box)]

"""Differences, derivatives, integrals and running totals of sampled functions."""

import numpy as np
from numpy._arguments import (
    ALL,
    UNSET,
    Any,
    deliver,
    normalize_axis_index,
    normalize_axis_tuple,
    shape_along,
    shape_with,
)

_LATER = slice(1, None)
_EARLIER = slice(None, -1)


def diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = UNSET, append: Any = UNSET) -> Any:
    """The differences between neighbours along an axis, taken `n` times."""
    if n == 0:
        return a
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n!r}")
    a = np.asanyarray(a)
    if a.ndim == 0:
        raise ValueError("diff requires input that is at least one dimensional")
    axis = normalize_axis_index(axis, a.ndim)
    if prepend is not UNSET or append is not UNSET:
        parts = [np.asanyarray(part) for part in (prepend, a, append) if part is not UNSET]
        layer = shape_with(a.shape, axis, 1)
        a = np.concatenate([part if part.ndim else np.broadcast_to(part, layer) for part in parts], axis)
    before = (ALL,) * axis
    difference = np.not_equal if a.dtype.kind == "b" else np.subtract
    for _ in range(min(n, a.shape[axis] + 1)):
        a = difference(a[before + (_LATER,)], a[before + (_EARLIER,)])
    return a


def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    """The differences between neighbours in the flattened array, between some given values."""
    flat = np.ravel(ary)
    ends = []
    for name, values in (("to_begin", to_begin), ("to_end", to_end)):
        values = flat[:0] if values is None else np.ravel(values)
        if not np.can_cast(values.dtype, flat.dtype, "same_kind"):
            raise TypeError(f"dtype of `{name}` must be compatible with input `ary` under the `same_kind` rule.")
        ends.append(values.astype(flat.dtype))
    return np.concatenate((ends[0], flat[1:] - flat[:-1], ends[1]))


def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    """The derivative along each axis, by central differences. Each spacing is a step, or the coordinates."""
    f = np.asanyarray(f)
    axes = range(f.ndim) if axis is None else normalize_axis_tuple(axis, f.ndim)
    if not varargs or (len(varargs) == 1 and np.ndim(varargs[0]) == 0):
        spacings = list(varargs or [1.0]) * len(axes)
    elif len(varargs) == len(axes):
        spacings = [_spacing(given, f.shape[each]) for given, each in zip(varargs, axes, strict=True)]
    else:
        raise TypeError("invalid number of arguments")
    if edge_order > 2:
        raise ValueError("'edge_order' greater than 2 not supported")
    if f.dtype.kind in "iu":
        f = f.astype(float)

    derivatives = []
    for each, spacing in zip(axes, spacings, strict=True):
        if f.shape[each] <= edge_order:
            raise ValueError(
                "Shape of array too small to calculate a numerical gradient, "
                "at least (edge_order + 1) elements are required."
            )
        derivative = np.empty_like(f)
        differentiate = _differentiate_uneven if np.ndim(spacing) else _differentiate_even
        differentiate(f.swapaxes(0, each), spacing, edge_order, derivative.swapaxes(0, each))
        derivatives.append(derivative)
    return derivatives[0] if len(derivatives) == 1 else tuple(derivatives)


def _spacing(given: Any, length: int) -> Any:
    """One step if the coordinates are evenly spaced, or else all of the steps."""
    x = np.asanyarray(given)
    if x.ndim == 0:
        return given
    if x.ndim > 1:
        raise ValueError("distances must be either scalars or 1d")
    if len(x) != length:
        raise ValueError("when 1d, distances must match the length of the corresponding dimension")
    steps = diff(x.astype(float) if x.dtype.kind in "iu" else x)
    return steps[0] if (steps == steps[0]).all() else steps


def _differentiate_even(f: Any, h: Any, edge_order: int, out: Any) -> None:
    out[1:-1] = (f[2:] - f[:-2]) / (2.0 * h)
    if edge_order == 1:
        out[0] = (f[1] - f[0]) / h
        out[-1] = (f[-1] - f[-2]) / h
    else:
        out[0] = -1.5 / h * f[0] + 2.0 / h * f[1] + -0.5 / h * f[2]
        out[-1] = 0.5 / h * f[-3] + -2.0 / h * f[-2] + 1.5 / h * f[-1]


def _differentiate_uneven(f: Any, steps: Any, edge_order: int, out: Any) -> None:
    """Takes the slope of the parabola through three points, which are `p` and then `q` apart."""
    column = steps.reshape(shape_along(0, f.ndim))
    p, q = column[:-1], column[1:]
    out[1:-1] = -q / (p * (p + q)) * f[:-2] + (q - p) / (p * q) * f[1:-1] + p / (q * (p + q)) * f[2:]
    if edge_order == 1:
        out[0] = (f[1] - f[0]) / steps[0]
        out[-1] = (f[-1] - f[-2]) / steps[-1]
    else:
        p, q = steps[:2]
        out[0] = -(2.0 * p + q) / (p * (p + q)) * f[0] + (p + q) / (p * q) * f[1] + -p / (q * (p + q)) * f[2]
        p, q = steps[-2:]
        out[-1] = q / (p * (p + q)) * f[-3] + -(p + q) / (p * q) * f[-2] + (2.0 * q + p) / (q * (p + q)) * f[-1]


def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    """The integral along an axis, by the trapezoidal rule."""
    y = np.asanyarray(y)
    if not -y.ndim <= axis < y.ndim:
        raise np.exceptions.AxisError(axis, y.ndim)
    before = (ALL,) * (axis % y.ndim)
    if x is not None:
        x = np.asanyarray(x)
        dx = diff(x).reshape(shape_along(len(before), y.ndim)) if x.ndim == 1 else diff(x, 1, axis)
    return (dx * (y[before + (_LATER,)] + y[before + (_EARLIER,)]) / 2.0).sum(axis)


def unwrap(p: Any, discont: Any = None, axis: Any = -1, *, period: Any = 2 * np.pi) -> Any:
    """Takes out jumps of `discont` or more, by adding whole periods."""
    p = np.asarray(p)
    jumps = diff(p, 1, axis)
    dtype = np.result_type(jumps, period)
    is_integer = dtype.kind in "iu"
    half = period // 2 if is_integer else period / 2
    shortest = (jumps - -half) % period + -half
    if not (is_integer and period % 2):
        # A jump of just half a period keeps its sign.
        shortest[(shortest == -half) & (jumps > 0)] = half
    corrections = shortest - jumps
    corrections[abs(jumps) < (period / 2 if discont is None else discont)] = 0
    later = (ALL,) * (axis % p.ndim) + (_LATER,)
    unwrapped = p.astype(dtype)
    unwrapped[later] = p[later] + corrections.cumsum(axis)
    return unwrapped


def cumulative_sum(
    x: Any, /, *, axis: Any = None, dtype: Any = None, out: Any = None, include_initial: bool = False
) -> Any:
    """Running sums along an axis, perhaps starting from zero."""
    return _running(np.cumsum, x, axis, dtype, out, 0 if include_initial else None)


def cumulative_prod(
    x: Any, /, *, axis: Any = None, dtype: Any = None, out: Any = None, include_initial: bool = False
) -> Any:
    """Running products along an axis, perhaps starting from one."""
    return _running(np.cumprod, x, axis, dtype, out, 1 if include_initial else None)


def _running(accumulate: Any, x: Any, axis: Any, dtype: Any, out: Any, initial: int | None) -> Any:
    x = np.atleast_1d(x)
    if axis is None and x.ndim > 1:
        raise ValueError("For arrays which have more than one dimension ``axis`` argument is required.")
    axis = normalize_axis_index(axis or 0, x.ndim)
    if initial is None:
        return accumulate(x, axis, dtype, out)
    totals = accumulate(x, axis, out.dtype if dtype is None and out is not None else dtype)
    first = np.full_like(totals, initial, shape=shape_with(totals.shape, axis, 1))
    return deliver(np.concatenate((first, totals), axis), out)

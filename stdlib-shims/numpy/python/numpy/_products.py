"""The products that are made of `dot`, `matmul` and `multiply`."""

from math import prod

import numpy as np
from numpy._arguments import Any, as_tuple, deliver, normalize_axis_index, normalize_axis_tuple


def outer(a: Any, b: Any, out: Any = None) -> Any:
    """Each element of `a` times each of `b`."""
    return np.multiply(np.asarray(a).ravel()[:, None], np.asarray(b).ravel(), out)


def _matmul_along(x1: Any, x2: Any, /, out: Any = None, *, axes: Any, **options: Any) -> Any:
    """`matmul`, where `axes` says which axes of each operand, and of the result, hold the matrices."""
    if not isinstance(axes, list):
        raise TypeError("axes should be a list.")
    x1, x2 = np.asarray(x1), np.asarray(x2)
    counts = [min(x1.ndim, 2), min(x2.ndim, 2), (x1.ndim > 1) + (x2.ndim > 1)]
    if len(axes) != 3:
        raise ValueError("axes should be a list with an entry for each input and output")
    axes = [as_tuple(entry) for entry in axes]
    for at, (entry, count) in enumerate(zip(axes, counts, strict=True)):
        if len(entry) != count:
            message = f"matmul: operand {at} has {count} core dimensions, but {len(entry)} dimensions are specified"
            raise np.exceptions.AxisError(f"{message} by axes tuple.")
    ends = [range(-count, 0) for count in counts]
    x1, x2 = np.moveaxis(x1, axes[0], ends[0]), np.moveaxis(x2, axes[1], ends[1])
    if out is not None:
        np.matmul(x1, x2, np.moveaxis(out, axes[2], ends[2]), **options)
        return out
    result = np.matmul(x1, x2, **options)
    return np.moveaxis(result, ends[2], axes[2]).copy() if axes[2] else result


def convolve(a: Any, v: Any, mode: Any = "full") -> Any:
    """The discrete convolution of two sequences."""
    a, v = np.atleast_1d(a, v)
    if len(a) == 0 or len(v) == 0:
        raise ValueError(f"{'v' if len(a) else 'a'} cannot be empty")
    if len(v) > len(a):
        a, v = v, a
    return np.correlate(a, v[::-1].conj(), mode)


def cross(a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> Any:
    """The cross product of vectors of three elements."""
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = np.asarray(a), np.asarray(b)
    if a.shape == b.shape == (3,) and a.dtype == b.dtype == float and axisa == axisb == axisc == -1:
        # Plain arithmetic is quicker, and compiled loops can inline it.
        (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
        return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("At least one array has zero dimension")
    a = np.moveaxis(a, normalize_axis_index(axisa, a.ndim, "axisa"), 0)
    b = np.moveaxis(b, normalize_axis_index(axisb, b.ndim, "axisb"), 0)
    if len(a) != 3 or len(b) != 3:
        raise ValueError(
            "Both input arrays must be (arrays of) 3-dimensional vectors, "
            f"but they are {len(a)} and {len(b)} dimensional instead."
        )
    result = np.empty((*np.broadcast_shapes(a.shape[1:], b.shape[1:]), 3), np.promote_types(a.dtype, b.dtype))
    axisc = normalize_axis_index(axisc, result.ndim, "axisc")
    for i, j, k in (0, 1, 2), (1, 2, 0), (2, 0, 1):
        np.subtract(a[j, ...] * b[k, ...], a[k, ...] * b[j, ...], out=result[..., i])
    return np.moveaxis(result, -1, axisc)


def kron(a: Any, b: Any) -> Any:
    """The Kronecker product: a block for each element of `a`, which is `b` times that element."""
    a, b = np.asarray(a), np.asarray(b)
    if a.ndim == 0 or b.ndim == 0:
        return np.multiply(a, b)
    ndim = max(a.ndim, b.ndim)
    coarse, fine = [(1,) * (ndim - x.ndim) + x.shape for x in (a, b)]
    blocks = a.reshape([n for length in coarse for n in (length, 1)])
    within = b.reshape([n for length in fine for n in (1, length)])
    return (blocks * within).reshape([m * n for m, n in zip(coarse, fine, strict=True)])


def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    """Sums the products over pairs of axes: given ones, or the last `axes` of `a` and the first of `b`."""
    a, b = np.asarray(a), np.asarray(b)
    first, second = map(as_tuple, axes if np.iterable(axes) else (range(-axes, 0), range(axes)))
    if len(set(first)) < len(first) or len(set(second)) < len(second):
        raise ValueError("duplicate axes are not allowed in tensordot")
    summed = [a.shape[axis] for axis in first]
    if summed != [b.shape[axis] for axis in second]:
        raise ValueError("shape-mismatch for sum")
    first, second = normalize_axis_tuple(first, a.ndim), normalize_axis_tuple(second, b.ndim)
    a = a.transpose(*(axis for axis in range(a.ndim) if axis not in first), *first) if a.ndim else a
    b = b.transpose(*second, *(axis for axis in range(b.ndim) if axis not in second)) if b.ndim else b
    rows, columns = a.shape[: a.ndim - len(first)], b.shape[len(second) :]
    return np.dot(a.reshape(prod(rows), prod(summed)), b.reshape(prod(summed), prod(columns))).reshape(rows + columns)


def matrix_transpose(x: Any, /) -> Any:
    """A view with the last two axes exchanged."""
    x = np.asarray(x)
    if x.ndim < 2:
        raise ValueError(f"Input array must be at least 2-dimensional, but it is {x.ndim}")
    return x.swapaxes(-1, -2)


def vecdot(x1: Any, x2: Any, /, out: Any = None, *, axis: int = -1, keepdims: bool = False, dtype: Any = None) -> Any:
    """Inner products along an axis, conjugating `x1`."""
    x1, x2 = [np.moveaxis(x, axis, -1) for x in _with_axes("vecdot", (x1, 1), (x2, 1))]
    result = np.matmul(_conjugate(x1)[..., None, :], x2[..., None], dtype=dtype)[..., 0, 0]
    return deliver(np.expand_dims(result, axis) if keepdims else result[()], out)


def matvec(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    """Each matrix of a stack times a vector of another."""
    x1, x2 = _with_axes("matvec", (x1, 2), (x2, 1))
    return deliver(np.matmul(x1, x2[..., None], dtype=dtype)[..., 0], out)


def vecmat(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    """Each vector of a stack, conjugated, times a matrix of another."""
    x1, x2 = _with_axes("vecmat", (x1, 1), (x2, 2))
    return deliver(np.matmul(_conjugate(x1)[..., None, :], x2, dtype=dtype)[..., 0, :], out)


def _conjugate(x: Any) -> Any:
    return x.conj() if x.dtype.kind == "c" else x


def _with_axes(name: str, *operands: tuple[Any, int]) -> list[Any]:
    arrays = [np.asarray(operand) for operand, _ in operands]
    for at, (_, least) in enumerate(operands):
        if arrays[at].ndim < least:
            raise ValueError(f"{name}: Input operand {at} does not have enough dimensions (it needs {least})")
    return arrays

"""Norms of vectors and matrices, and condition numbers."""

from math import inf, prod

from _numpy import _norm as norm

import numpy as np
from numpy._arguments import Any, normalize_axis_index, normalize_axis_tuple
from numpy.linalg._factors import LinAlgError, as_matrices, inv, svdvals


def general_norm(x: Any, order: Any, axis: Any, keepdims: Any) -> Any:
    """`norm`, for the arguments that the native function passes on."""
    x, keepdims = np.asarray(x), bool(keepdims)
    if x.dtype.kind not in "fc":
        x = x.astype(float)
    if type(axis) is int:
        return _of_vectors(x, order, axis, keepdims)
    if axis is None:
        if order is None or (x.ndim == 2 and order in ("f", "fro")) or (x.ndim == 1 and order == 2):
            return norm(x).reshape((1,) * x.ndim) if keepdims else norm(x)
        axis = tuple(range(x.ndim))
    elif not isinstance(axis, tuple):
        try:
            axis = (int(axis),)
        except TypeError:
            raise TypeError("'axis' must be None, an integer or a tuple of integers") from None
    if len(axis) == 1:
        return _of_vectors(x, order, axis, keepdims)
    if len(axis) != 2:
        raise ValueError("Improper number of dimensions to norm.")
    rows, columns = [normalize_axis_index(each, x.ndim) for each in axis]
    if rows == columns:
        raise ValueError("Duplicate axes given.")
    result = _of_matrices(x, order, rows, columns)
    return np.expand_dims(result, (rows, columns)) if keepdims else result


def _of_vectors(x: Any, order: Any, axis: Any, keepdims: bool) -> Any:
    if order is None or order == 2:
        squares = (x.conj() * x).real if x.dtype.kind == "c" else x * x
        return np.sqrt(np.add.reduce(squares, axis, keepdims=keepdims))
    if isinstance(order, str):
        raise ValueError(f"Invalid norm order '{order}' for vectors")
    sizes = abs(x)
    if order == inf:
        return sizes.max(axis, keepdims=keepdims, initial=0)
    if order == -inf:
        return sizes.min(axis, keepdims=keepdims)
    if order == 0:
        return (x != 0).astype(sizes.dtype).sum(axis, keepdims=keepdims)
    if order == 1:
        return sizes.sum(axis, keepdims=keepdims)
    sizes **= order
    return sizes.sum(axis, keepdims=keepdims) ** np.reciprocal(sizes.dtype.type(order))


def _of_matrices(x: Any, order: Any, rows: int, columns: int) -> Any:
    if order in (None, "f", "fro"):
        return _of_vectors(x, None, (rows, columns), False)
    if order in (2, -2, "nuc"):
        sizes, axis = svdvals(np.moveaxis(x, (rows, columns), (-2, -1))), -1
        if order == "nuc":
            return sizes.sum(axis)
    elif order in (1, -1, inf, -inf):
        summed, other = (rows, columns) if order in (1, -1) else (columns, rows)
        sizes, axis = abs(x).sum(summed), other - (other > summed)
    else:
        raise ValueError("Invalid norm order for matrices.")
    return sizes.max(axis, initial=0) if order > 0 else sizes.min(axis)


def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    return general_norm(x, ord, (-2, -1), keepdims)


def vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Any:
    """The norm of the elements along `axis`, or of them all, taken as one vector."""
    x = np.asarray(x)
    if axis is not None and not isinstance(axis, tuple):
        return general_norm(x, ord, axis, keepdims)
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    moved = np.moveaxis(x, axes, range(len(axes)))
    result = general_norm(moved.reshape(prod(moved.shape[: len(axes)]), *moved.shape[len(axes) :]), ord, 0, False)
    return np.expand_dims(result, axes) if keepdims else result


def cond(x: Any, p: Any = None) -> Any:
    """The norm of a matrix times that of its inverse. It is infinite for a singular matrix."""
    x = np.asarray(x)
    if 0 in x.shape[-2:]:
        raise LinAlgError("cond is not defined on empty arrays")
    with np.errstate(all="ignore"):
        if p in (None, 2, -2):
            finite = np.isfinite(as_matrices(x)).all((-2, -1), keepdims=True)
            values = svdvals(np.where(finite, x, False))
            ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
        else:
            ratio = matrix_norm(as_matrices(x, square=True), ord=p) * matrix_norm(_inverse_or_nan(x), ord=p)
    return np.where(np.isnan(ratio) & ~np.isnan(x).any((-2, -1)), inf, ratio)[()]


def _inverse_or_nan(x: Any) -> Any:
    try:
        return inv(x)
    except LinAlgError:
        return x * np.nan if x.ndim == 2 else np.array([_inverse_or_nan(each) for each in x])

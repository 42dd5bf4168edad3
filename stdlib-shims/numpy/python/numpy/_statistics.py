"""Weighted means, covariance and correlation."""

import numpy as np
from numpy._arguments import Any, normalize_axis_tuple, warn


def average(a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False) -> Any:
    """The weighted mean, and with `returned` the total weight."""
    a = np.asanyarray(a)
    if axis is not None:
        axis = normalize_axis_tuple(axis, a.ndim, "axis")
    if weights is None:
        mean = a.mean(axis, keepdims=keepdims)
        total = mean.dtype.type(a.size / mean.size)
    else:
        weights = align_weights(weights, a, axis)
        dtype = np.result_type(a, weights, float if a.dtype.kind in "biu" else a)
        total = weights.sum(axis, dtype, keepdims=keepdims)
        if not total.all():
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")
        mean = np.multiply(a, weights, dtype=dtype).sum(axis, keepdims=keepdims) / total
    if not returned:
        return mean
    return mean, total if total.shape == mean.shape else np.broadcast_to(total, mean.shape).copy()


def align_weights(weights: Any, a: Any, axes: tuple[int, ...] | None) -> Any:
    """Weights that broadcast against `a`, from weights for all of it or for just `axes`."""
    weights = np.asanyarray(weights)
    if weights.shape == a.shape:
        return weights
    if axes is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    if list(weights.shape) != [a.shape[axis] for axis in axes]:
        raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
    in_order = weights.transpose([axes.index(axis) for axis in sorted(axes)])
    return in_order.reshape([length if axis in axes else 1 for axis, length in enumerate(a.shape)])


def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Any:
    """The covariance matrix of some variables, each a row unless `rowvar` is false."""
    if ddof is None:
        ddof = 0 if bias else 1
    elif ddof != int(ddof):
        raise ValueError("ddof must be integer")
    data = _variables(m, y, rowvar, dtype)
    if len(data) == 0:
        return np.empty((0, 0))
    count = data.shape[1]

    weights = None
    if fweights is not None:
        weights = np.asarray(fweights, float)
        if (weights != weights.round()).any():
            raise TypeError("fweights must be integer")
        _check_weights(weights, "fweights", count)
    if aweights is not None:
        aweights = np.asarray(aweights, float)
        _check_weights(aweights, "aweights", count)
        weights = aweights if weights is None else weights * aweights

    means, totals = average(data, 1, weights, returned=True)
    if weights is None:
        freedom = count - ddof
    elif aweights is None or ddof == 0:
        freedom = totals[0] - ddof
    else:
        freedom = totals[0] - ddof * sum(weights * aweights) / totals[0]
    if freedom <= 0:
        warn("Degrees of freedom <= 0 for slice")
        freedom = 0.0

    data -= means[:, None]
    weighted = data if weights is None else data * weights
    products = np.dot(data, weighted.T.conj() if data.dtype.kind == "c" else weighted.T)
    products *= np.divide(1, freedom)
    return products.squeeze()


def _variables(m: Any, y: Any, rowvar: bool, dtype: Any) -> Any:
    """A new matrix with a row for each variable."""
    arrays = [np.asarray(m)] if y is None else [np.asarray(m), np.asarray(y)]
    for name, a in zip("my", arrays, strict=False):
        if a.ndim > 2:
            raise ValueError(f"{name} has more than 2 dimensions")
    if dtype is None:
        dtype = np.result_type(*arrays, np.float64)
    first = np.array(arrays[0], dtype, ndmin=2)
    if not rowvar and arrays[0].ndim != 1:
        first = first.T
    if y is None or len(first) == 0:
        return first
    second = np.array(arrays[1], dtype, copy=None, ndmin=2)
    return np.concatenate((first, second if rowvar or len(second) == 1 else second.T))


def _check_weights(weights: Any, name: str, count: int) -> None:
    if weights.ndim > 1:
        raise RuntimeError(f"cannot handle multidimensional {name}")
    if len(weights) != count:
        raise RuntimeError(f"incompatible numbers of samples and {name}")
    if (weights < 0).any():
        raise ValueError(f"{name} cannot be negative")


def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> Any:
    """The matrix of Pearson's correlation coefficients."""
    matrix = cov(x, y, rowvar, dtype=dtype)
    if matrix.ndim == 0:
        return matrix / matrix
    deviations = np.sqrt(matrix.diagonal().real)
    matrix /= deviations[:, None]
    matrix /= deviations
    # Rounding can leave a coefficient just beyond one.
    for part in (matrix.real, matrix.imag) if matrix.dtype.kind == "c" else (matrix,):
        part[...] = part.clip(-1, 1)
    return matrix

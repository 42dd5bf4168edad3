"""Diagonal, triangular and Vandermonde matrices, and the indices of their parts."""

from operator import index

import numpy as np
from numpy._arguments import Any, check_device


def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float, order: str = "C", *, device: Any = None) -> Any:
    """A matrix with ones on its `k`th diagonal and zeros elsewhere."""
    if device is not None:
        check_device(device)
    matrix = np.zeros((N, N if M is None else M), dtype, order)
    if order == "C":
        _diagonal(matrix, index(k))[...] = 1
    else:
        _diagonal(matrix.T, -index(k))[...] = 1
    return matrix


def identity(n: Any, dtype: Any = None) -> Any:
    """The identity matrix."""
    return eye(n, n, 0, dtype)


def _diagonal(matrix: Any, k: int) -> Any:
    """A writable view of a diagonal of a matrix in C order."""
    rows, columns = matrix.shape
    first, count = (k, min(rows, columns - k)) if k >= 0 else (-k * columns, min(rows + k, columns))
    return matrix.ravel()[first : first + max(count, 0) * (columns + 1) : columns + 1]


def diag(v: Any, k: Any = 0) -> Any:
    """A diagonal of a matrix, or the matrix that has a vector as that diagonal."""
    v = np.asanyarray(v)
    if v.ndim == 2:
        return v.diagonal(k)
    if v.ndim != 1:
        raise ValueError("Input must be 1- or 2-d.")
    n = len(v) + abs(k)
    matrix = np.zeros((n, n), v.dtype)
    _diagonal(matrix, index(k))[...] = v
    return matrix


def diagflat(v: Any, k: Any = 0) -> Any:
    """The matrix that has the elements of `v` as a diagonal."""
    return diag(np.ravel(v), k)


def fill_diagonal(a: Any, val: Any, wrap: bool = False) -> None:
    """Sets the main diagonal in place. With `wrap`, it starts again further down a tall matrix."""
    if a.ndim < 2:
        raise ValueError("array must be at least 2-d")
    n = a.shape[1]
    if a.ndim == 2:
        a.flat[: None if wrap else n * n : n + 1] = val
    else:
        _check_cube(a)
        a.flat[:: sum([n**axis for axis in range(a.ndim)])] = val


def diag_indices(n: Any, ndim: int = 2) -> tuple[Any, ...]:
    """The subscript of the main diagonal."""
    return (np.arange(n),) * ndim


def diag_indices_from(arr: Any) -> tuple[Any, ...]:
    """The subscript of the main diagonal of `arr`."""
    if arr.ndim < 2:
        raise ValueError("input array must be at least 2-d")
    _check_cube(arr)
    return diag_indices(len(arr), arr.ndim)


def _check_cube(a: Any) -> None:
    if len(set(a.shape)) > 1:
        raise ValueError("All dimensions of input must be of equal length")


def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    """A matrix with ones on and below its `k`th diagonal."""
    below = np.arange(N)[:, None] + k >= np.arange(N if M is None else M)
    return below.astype(dtype, copy=False)


def tril(m: Any, k: Any = 0) -> Any:
    """A copy with zeros above the `k`th diagonal."""
    m = np.asanyarray(m)
    return np.where(_lower_part(m, k), m, np.zeros(1, m.dtype))


def triu(m: Any, k: Any = 0) -> Any:
    """A copy with zeros below the `k`th diagonal."""
    m = np.asanyarray(m)
    return np.where(_lower_part(m, k - 1), np.zeros(1, m.dtype), m)


def _lower_part(m: Any, k: int) -> Any:
    if m.ndim == 0:
        raise TypeError("a 0-d array has no triangles")
    return tri(m.shape[-2:][0], m.shape[-1], k, bool)


def tril_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    """The rows and columns of the elements on and below the `k`th diagonal."""
    return tri(n, m, k, bool).nonzero()


def triu_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    """The rows and columns of the elements on and above the `k`th diagonal."""
    return (~tri(n, m, k - 1, bool)).nonzero()


def tril_indices_from(arr: Any, k: Any = 0) -> Any:
    """`tril_indices` for the shape of `arr`."""
    rows, columns = _matrix_shape(arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: Any, k: Any = 0) -> Any:
    """`triu_indices` for the shape of `arr`."""
    rows, columns = _matrix_shape(arr)
    return triu_indices(rows, k, columns)


def _matrix_shape(a: Any) -> Any:
    if a.ndim != 2:
        raise ValueError("input array must be 2-d")
    return a.shape


def mask_indices(n: Any, mask_func: Any, k: Any = 0) -> Any:
    """The rows and columns that a function such as `triu` keeps of a square matrix."""
    return np.nonzero(mask_func(np.ones((n, n), int), k))


def vander(x: Any, N: Any = None, increasing: bool = False) -> Any:
    """The matrix whose columns are the first `N` powers of `x`."""
    x = np.asarray(x)
    if x.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    matrix = np.ones((len(x), len(x) if N is None else N), np.promote_types(x.dtype, int))
    powers = (matrix if increasing else matrix[:, ::-1])[:, 1:]
    powers[...] = x[:, None]
    powers[...] = powers.cumprod(1)
    return matrix

"""Powers and chains of matrices, and the array API's stricter forms of functions in `numpy`."""

from operator import index

import numpy as np
from numpy._arguments import Any
from numpy.linalg._factors import as_matrices, as_matrix, inv


def matrix_power(a: Any, n: int) -> Any:
    """By repeated squaring."""
    a = as_matrices(a, square=True)
    try:
        n = index(n)
    except TypeError:
        raise TypeError("exponent must be an integer") from None
    if n == 0:
        identity = np.empty_like(a)
        identity[...] = np.eye(a.shape[-1], dtype=a.dtype)
        return identity
    if n < 0:
        a, n = inv(a), -n
    if n == 3:
        return a @ a @ a
    result = None
    while True:
        if n & 1:
            result = a if result is None else result @ a
        n >>= 1
        if not n:
            return result
        a = a @ a


def multi_dot(arrays: Any, *, out: Any = None) -> Any:
    """The product of a chain of matrices, in the cheapest order. The ends may be vectors."""
    if len(arrays) < 2:
        raise ValueError("Expecting at least two arrays.")
    if len(arrays) == 2:
        return np.dot(arrays[0], arrays[1], out)
    first, *middle, last = map(np.asarray, arrays)
    ends = first[None] if first.ndim == 1 else first, last[:, None] if last.ndim == 1 else last
    chain = [as_matrix(matrix) for matrix in (ends[0], *middle, ends[1])]
    lengths = [len(matrix) for matrix in chain] + [chain[-1].shape[1]]
    # For each run of the chain: the least number of multiplications, and where it is split for that.
    best = {(start, start + 1): (0, start) for start in range(len(chain))}
    for count in range(2, len(chain) + 1):
        for start, end in enumerate(range(count, len(chain) + 1)):
            best[start, end] = min(
                (best[start, split][0] + best[split, end][0] + lengths[start] * lengths[split] * lengths[end], split)
                for split in range(start + 1, end)
            )

    def product(start: int, end: int, out: Any = None) -> Any:
        split = best[start, end][1]
        return chain[start] if split == start else np.dot(product(start, split), product(split, end), out)

    return product(0, len(chain), out)[0 if first.ndim == 1 else slice(None), 0 if last.ndim == 1 else slice(None)]


def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    return np.cross(x1, x2, axis=axis)


def diagonal(x: Any, /, *, offset: int = 0) -> Any:
    return np.diagonal(x, offset, -2, -1)


def matmul(x1: Any, x2: Any, /) -> Any:
    return np.matmul(x1, x2)


def matrix_transpose(x: Any, /) -> Any:
    return np.matrix_transpose(x)


def outer(x1: Any, x2: Any, /) -> Any:
    if np.ndim(x1) != 1 or np.ndim(x2) != 1:
        raise ValueError(
            f"Input arrays must be one-dimensional, but they are x1.ndim={np.ndim(x1)} and x2.ndim={np.ndim(x2)}."
        )
    return np.outer(x1, x2)


def tensordot(x1: Any, x2: Any, /, *, axes: Any = 2) -> Any:
    return np.tensordot(x1, x2, axes)


def trace(x: Any, /, *, offset: int = 0, dtype: Any = None) -> Any:
    return np.trace(x, offset, -2, -1, dtype)


def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    return np.vecdot(x1, x2, axis=axis)

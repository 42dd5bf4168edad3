"""Ranks, generalised inverses and least squares, and linear equations between tensors."""

from math import prod

import numpy as np
from numpy._arguments import UNSET, Any
from numpy.linalg._factors import LinAlgError, as_matrix, inv, solve, svd


def matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Any:
    """How many singular values are above `tol`, or above `rtol` times the largest."""
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    a = np.asarray(A)
    if a.ndim < 2:
        return int(a.any())
    values = svd(a, compute_uv=False, hermitian=hermitian)
    if tol is None:
        share = max(a.shape[-2:]) * np.finfo(values.dtype).eps if rtol is None else rtol
        tol = values.max(-1, initial=0) * share
    return (values > np.asarray(tol)[..., None]).sum(-1)


def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = UNSET) -> Any:
    """The Moore-Penrose inverse. Singular values up to `rcond` times the largest count as zero."""
    a = np.asarray(a)
    if rtol is not UNSET:
        if rcond is not None:
            raise ValueError("`rtol` and `rcond` can't be both set.")
        rcond = max(a.shape[-2:]) * np.finfo(a.dtype).eps if rtol is None else rtol
    if a.ndim > 1 and 0 in a.shape[-2:]:
        return np.empty(a.mT.shape, a.dtype)
    left, values, right = svd(a, full_matrices=False, hermitian=hermitian)
    return right.mT.conj() @ (_reciprocals(values, 1e-15 if rcond is None else rcond)[..., None] * left.mT.conj())


def _reciprocals(values: Any, share: Any) -> Any:
    counts = values > np.asarray(share)[..., None] * values.max(-1, keepdims=True, initial=0)
    return 1 / np.where(counts, values, np.inf)


def lstsq(a: Any, b: Any, rcond: Any = None) -> tuple[Any, Any, Any, Any]:
    """The shortest `x` that brings `a @ x` nearest to `b`, the squared residuals, the rank and the singular values."""
    a, b = as_matrix(a), np.asarray(b)
    sides = as_matrix(b[:, None] if b.ndim == 1 else b)
    rows, columns = a.shape
    if len(sides) != rows:
        raise LinAlgError("Incompatible dimensions")
    if "e" in (a.dtype.char, b.dtype.char):
        raise TypeError("array type float16 is unsupported in linalg")
    dtype = np.result_type(*[x.dtype if x.dtype.kind in "fc" else float for x in (a, b)])
    a = a.astype(np.promote_types(dtype, float))
    if not np.isfinite(a).all():
        raise LinAlgError("SVD did not converge in Linear Least Squares")
    if rcond is None:
        rcond = 2.0**-52 * max(rows, columns)
    left, values, right = svd(a, full_matrices=False)
    reciprocals = _reciprocals(values, rcond if 0 < rcond < 1 else 2.0**-53)
    x = right.T.conj() @ (reciprocals[:, None] * (left.T.conj() @ sides))
    rank, real = np.int32(np.count_nonzero(reciprocals)), np.finfo(dtype).dtype
    residuals = (abs(sides - a @ x) ** 2).sum(0) if rank == columns < rows else np.empty(0)
    return (x[:, 0] if b.ndim == 1 else x).astype(dtype), residuals.astype(real), rank, values.astype(real)


def tensorsolve(a: Any, b: Any, axes: Any = None) -> Any:
    """The `x` for which `tensordot(a, x, x.ndim)` is `b`, once `axes` of `a` are moved to the end."""
    a, b = np.asarray(a), np.asarray(b)
    if axes is not None:
        a = np.moveaxis(a, axes, range(-len(axes), 0))
    shape = a.shape[b.ndim - a.ndim :]
    count = prod(shape)
    if a.size != count**2:
        raise LinAlgError("Input arrays must satisfy the requirement prod(a.shape[b.ndim:]) == prod(a.shape[:b.ndim])")
    return solve(a.reshape(count, count), b.ravel()).reshape(shape)


def tensorinv(a: Any, ind: int = 2) -> Any:
    """The inverse under `tensordot` over `ind` axes."""
    a = np.asarray(a)
    if ind <= 0:
        raise ValueError("Invalid ind argument.")
    return inv(a.reshape(prod(a.shape[ind:]), -1)).reshape(a.shape[ind:] + a.shape[:ind])

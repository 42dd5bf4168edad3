"""Reductions that skip NaNs, and `nan_to_num`. Medians and quantiles are in `_quantiles`."""

import numpy as np
from numpy._arguments import UNSET, Any, given, warn

_LARGEST = {2: 65504.0, 4: 3.4028234663852886e38, 8: 1.7976931348623157e308}


def _replace(a: Any, value: float) -> tuple[Any, Any]:
    """A copy with `value` for each NaN, and where those were. An array that cannot hold any comes back with `None`."""
    a = np.asanyarray(a)
    if a.dtype.kind not in "fc":
        return a, None
    is_nan = np.isnan(a)
    a = a.copy("K")
    np.copyto(a, value, where=is_nan)
    return a, is_nan


def nanmin(
    a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, initial: Any = UNSET, where: Any = UNSET
) -> Any:
    """The least value that is not NaN."""
    return _extreme(np.fmin, a, axis, out, keepdims, given(initial=initial, where=where))


def nanmax(
    a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, initial: Any = UNSET, where: Any = UNSET
) -> Any:
    """The greatest value that is not NaN."""
    return _extreme(np.fmax, a, axis, out, keepdims, given(initial=initial, where=where))


def _extreme(ufunc: Any, a: Any, axis: Any, out: Any, keepdims: bool, options: dict[str, Any]) -> Any:
    result = ufunc.reduce(a, axis=axis, out=out, keepdims=keepdims, **options)
    if np.isnan(result).any():
        warn(f"All-NaN {'slice' if isinstance(a, np.ndarray) else 'axis'} encountered")
    return result


def nanargmin(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Any:
    """The index of the least value that is not NaN."""
    return _searchable(a, np.inf, axis).argmin(axis, out, keepdims=keepdims)


def nanargmax(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Any:
    """The index of the greatest value that is not NaN."""
    return _searchable(a, -np.inf, axis).argmax(axis, out, keepdims=keepdims)


def _searchable(a: Any, worst: float, axis: Any) -> Any:
    a, is_nan = _replace(a, worst)
    if is_nan is not None and a.size and is_nan.all(axis).any():
        raise ValueError("All-NaN slice encountered")
    return a


def nansum(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = UNSET,
    where: Any = UNSET,
) -> Any:
    """The sum, with NaNs as zeros."""
    return _replace(a, 0)[0].sum(axis, dtype, out, keepdims=keepdims, **given(initial=initial, where=where))


def nanprod(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = UNSET,
    where: Any = UNSET,
) -> Any:
    """The product, with NaNs as ones."""
    return _replace(a, 1)[0].prod(axis, dtype, out, keepdims=keepdims, **given(initial=initial, where=where))


def nancumsum(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
    """Running sums, with NaNs as zeros."""
    return _replace(a, 0)[0].cumsum(axis, dtype, out)


def nancumprod(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
    """Running products, with NaNs as ones."""
    return _replace(a, 1)[0].cumprod(axis, dtype, out)


def nanmean(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False, *, where: Any = UNSET
) -> Any:
    """The mean of the values that are not NaN."""
    a, is_nan = _replace(a, 0)
    options = given(keepdims=keepdims, where=where)
    if is_nan is None:
        return a.mean(axis, dtype, out, **options)
    _check_inexact(dtype, out)
    counts = (~is_nan).sum(axis, **options)
    means = _divide(a.sum(axis, dtype, out, **options), counts)
    if not counts.all():
        warn("Mean of empty slice")
    return means


def nanvar(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: Any = 0,
    keepdims: bool = False,
    *,
    where: Any = UNSET,
    mean: Any = UNSET,
    correction: Any = UNSET,
) -> Any:
    """The variance of the values that are not NaN."""
    if correction is not UNSET:
        if ddof != 0:
            raise ValueError("ddof and correction can't be provided simultaneously.")
        ddof = correction
    a, is_nan = _replace(a, 0)
    if is_nan is None:
        return a.var(axis, dtype, out, ddof, keepdims, **given(where=where, mean=mean))
    _check_inexact(dtype, out)
    only = given(where=where)
    counts = (~is_nan).sum(axis, keepdims=True, **only)
    if mean is UNSET:
        mean = _divide(a.sum(axis, dtype, keepdims=True, **only), counts)

    np.subtract(a, mean, out=a, casting="unsafe", **only)
    np.copyto(a, 0, where=is_nan)
    np.multiply(a, a.conj() if a.dtype.kind == "c" else a, out=a, **only)
    squares = a.real.sum(axis, dtype, out, keepdims=keepdims, **only)
    freedom = counts.reshape(squares.shape) - ddof
    if (freedom <= 0).any():
        warn("Degrees of freedom <= 0 for slice.")
        freedom = np.where(freedom <= 0, np.nan, freedom)
    return _divide(squares, freedom)


def nanstd(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: Any = 0,
    keepdims: bool = False,
    *,
    where: Any = UNSET,
    mean: Any = UNSET,
    correction: Any = UNSET,
) -> Any:
    """The standard deviation of the values that are not NaN."""
    variance = nanvar(a, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction)
    return (
        np.sqrt(variance, out=variance) if isinstance(variance, np.ndarray) else variance.dtype.type(np.sqrt(variance))
    )


def _check_inexact(dtype: Any, out: Any) -> None:
    if np.dtype(dtype).kind not in "fc":
        raise TypeError("If a is inexact, then dtype must be inexact")
    if out is not None and out.dtype.kind not in "fc":
        raise TypeError("If a is inexact, then out must be inexact")


def _divide(totals: Any, counts: Any) -> Any:
    """Divides quietly, in place if it can, and keeps the dtype."""
    with np.errstate(invalid="ignore", divide="ignore"):
        if isinstance(totals, np.ndarray):
            return np.divide(totals, counts, out=totals, casting="unsafe")
        return totals.dtype.type(totals / counts)


def nan_to_num(x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    """Replaces NaNs with zero and infinities with the largest numbers, or with the given values."""
    x = np.array(x, copy=copy)
    if x.dtype.kind in "fc":
        for part in (x.real, x.imag) if x.dtype.kind == "c" else (x,):
            largest = _LARGEST[part.itemsize]
            is_nan, is_above, is_below = np.isnan(part), part == np.inf, part == -np.inf
            np.copyto(part, nan, where=is_nan)
            np.copyto(part, largest if posinf is None else posinf, where=is_above)
            np.copyto(part, -largest if neginf is None else neginf, where=is_below)
    return x if x.ndim else x[()]

"""Medians and quantiles, with and without NaNs.

The axes to reduce are merged into one, the last, whose lines are then put in order. `overwrite_input` only gives leave
to spoil the input, and these functions never need it.
"""

from math import prod

import numpy as np
from numpy._arguments import Any, deliver, normalize_axis_tuple, warn

# With more ranks than this to find, sorting beats partitioning.
_FEW = 8

# Hyndman and Fan's alpha and beta, for the methods that are stated by them.
_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (0.5, 0.5),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
_ROUNDINGS = {"lower": np.floor, "higher": np.ceil, "nearest": np.rint}
_DISCRETE = ("inverted_cdf", "closest_observation", *_ROUNDINGS)
_METHODS = ("linear", "midpoint", "averaged_inverted_cdf", *_PLOTTING_POSITIONS, *_DISCRETE)


def median(a: Any, axis: Any = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = False) -> Any:
    """The middle value, or the mean of the middle two."""
    a = np.asanyarray(a)
    return _finish(_median(_lines(a, axis)), a, axis, out, keepdims)


def nanmedian(a: Any, axis: Any = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = False) -> Any:
    """The median of the values that are not NaN."""
    a = np.asanyarray(a)
    if a.size == 0:
        return np.nanmean(a, axis, out=out, keepdims=keepdims)
    return _finish(_skipping_nans(lambda lines, _: _median(lines), _lines(a, axis), None), a, axis, out, keepdims)


def _quantile_function(name: str, scale: int, skips_nans: bool, doc: str) -> Any:
    def function(
        a: Any,
        q: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: Any = None,
    ) -> Any:
        a = np.asanyarray(a)
        if a.dtype.kind == "c":
            raise TypeError("a must be an array of real numbers")
        is_weak = type(q) in (int, float)
        q = np.asarray(q if scale == 1 else np.divide(q, scale))
        if not ((q >= 0) & (q <= 1)).all():
            raise ValueError(f"{'Quantiles' if scale == 1 else 'Percentiles'} must be in the range [0, {scale}]")
        if q.ndim > 2:
            raise ValueError("q must be a scalar or 1d")
        if weights is not None:
            weights = _lines(_checked_weights(weights, a, axis, method), axis)
        if method not in _METHODS:
            raise ValueError(f"{method!r} is not a valid method. Use one of: {', '.join(_METHODS)}")
        if skips_nans and a.size == 0:
            return np.nanmean(a, axis, out=out, keepdims=keepdims)

        def measure(lines: Any, shares: Any) -> Any:
            return _quantiles(lines, q, method, is_weak) if shares is None else _weighted(lines, shares, q)

        lines = _lines(a, axis)
        result = _skipping_nans(measure, lines, weights) if skips_nans else measure(lines, weights)
        return _finish(result, a, axis, out, keepdims, q.shape)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


quantile = _quantile_function("quantile", 1, False, "The values below which the fractions `q` of the data lie.")
percentile = _quantile_function("percentile", 100, False, "The values below which `q` percent of the data lie.")
nanquantile = _quantile_function("nanquantile", 1, True, "The quantiles of the values that are not NaN.")
nanpercentile = _quantile_function("nanpercentile", 100, True, "The percentiles of the values that are not NaN.")


def _lines(a: Any, axis: Any) -> Any:
    if axis is None:
        return a.ravel()
    axes = normalize_axis_tuple(axis, a.ndim)
    kept = [each for each in range(a.ndim) if each not in axes]
    shape = [a.shape[each] for each in kept] + [prod([a.shape[each] for each in axes])]
    return a.transpose([*kept, *axes]).reshape(shape)


def _finish(result: Any, a: Any, axis: Any, out: Any, keepdims: bool, leading: tuple[int, ...] = ()) -> Any:
    if keepdims:
        axes = range(a.ndim) if axis is None else normalize_axis_tuple(axis, a.ndim)
        result = np.asarray(result).reshape([*leading, *[1 if each in axes else n for each, n in enumerate(a.shape)]])
    return deliver(result, out)


def _median(lines: Any) -> Any:
    n = lines.shape[-1]
    if n == 0:
        return lines.mean(-1)
    low, high = (n - 1) // 2, n // 2
    ordered = np.partition(lines, [low, high, n - 1])
    return _spread_nans(ordered[..., low : high + 1].mean(-1), ordered[..., -1])


def _spread_nans(result: Any, largest: Any) -> Any:
    """NaNs sort last, so the largest value of a line tells whether its result is NaN."""
    has_nan = np.isnan(largest)
    return np.where(has_nan, largest, result)[()] if has_nan.any() else result


def _quantiles(lines: Any, q: Any, method: str, is_weak: bool) -> Any:
    n = lines.shape[-1]
    if n == 0:
        raise IndexError("index -1 is out of bounds for axis 0 with size 0")
    position = _position(n, q, method)
    if method in _DISCRETE or (method == "linear" and position.dtype.kind != "f"):
        ranks = position.astype(np.intp)
        ordered = _order(lines, ranks.ravel().tolist())
        return _spread_nans(ordered.take(ranks, 0), ordered[-1])

    floor = np.floor(position)
    below, above = np.clip(floor, 0, n - 1).astype(np.intp), np.clip(floor + 1, 0, n - 1).astype(np.intp)
    # Off either end, the two neighbours are the same value, and the fraction only shows in what infinities give.
    fraction = position - np.where(position >= n - 1, -1, below)
    if method == "midpoint":
        fraction = np.where(position % 1 == 0, 0.0, 0.5)
    elif method == "averaged_inverted_cdf":
        fraction = np.where(fraction == 0, 0.5, 1.0)
    fraction = fraction.astype(position.dtype)
    fraction = float(fraction) if is_weak else fraction.reshape(q.shape + (1,) * (lines.ndim - 1))

    ordered = _order(lines, below.ravel().tolist() + above.ravel().tolist())
    low, high = ordered.take(below, 0), ordered.take(above, 0)
    gap = high - low
    # Measuring from the nearer neighbour keeps the result between the two.
    result = np.asarray(low + gap * fraction)
    np.subtract(high, gap * (1 - fraction), out=result, where=fraction >= 0.5)
    return _spread_nans(result[()], ordered[-1])


def _position(n: int, q: Any, method: str) -> Any:
    """Where among `n` ordered values a quantile lies, counting from zero."""
    if method == "linear":
        return (n - 1) * q
    if method in _ROUNDINGS:
        return _ROUNDINGS[method]((n - 1) * q)
    if method == "midpoint":
        return 0.5 * (np.floor((n - 1) * q) + np.ceil((n - 1) * q))
    if method in _PLOTTING_POSITIONS:
        alpha, beta = _PLOTTING_POSITIONS[method]
        return n * q + (alpha + q * (1 - alpha - beta)) - 1
    position = n * q - 1
    if method == "inverted_cdf":
        return np.maximum(np.ceil(position), 0)
    if method == "closest_observation":
        # A tie goes to the even rank, counting from one.
        position = position - 0.5
        return np.maximum(np.where(position % 2 == 1, position, np.floor(position) + 1), 0)
    return position


def _order(lines: Any, ranks: list[int]) -> Any:
    """The lines, now along the first axis, with the right values at `ranks` and at the end."""
    wanted = sorted({*ranks, lines.shape[-1] - 1})
    ordered = np.sort(lines) if len(wanted) > _FEW else np.partition(lines, wanted)
    return ordered if lines.ndim == 1 else np.moveaxis(ordered, -1, 0)


def _checked_weights(weights: Any, a: Any, axis: Any, method: str) -> Any:
    from numpy._statistics import align_weights

    if method != "inverted_cdf":
        raise ValueError(f"Only method 'inverted_cdf' supports weights. Got: {method}.")
    weights = align_weights(weights, a, None if axis is None else normalize_axis_tuple(axis, a.ndim, "axis"))
    if (weights < 0).any():
        raise ValueError("Weights must be non-negative.")
    return np.broadcast_to(weights, a.shape)


def _weighted(lines: Any, weights: Any, q: Any) -> Any:
    order = lines.argsort()
    ordered = np.take_along_axis(lines, order)
    shares = np.take_along_axis(weights, order).cumsum(-1, float)
    shares = shares / shares[..., -1:]
    if np.isnan(shares[..., -1]).any():
        raise ValueError("Weights included NaN, inf or were all zero.")
    if q.dtype.kind == "f":
        shares = shares.astype(q.dtype)
    # Values of no weight at the start must not be the quantile 0.
    shares[shares == 0] = -1
    result = np.empty(q.shape + lines.shape[:-1], lines.dtype)
    for at in np.ndindex(lines.shape[:-1]):
        result[(..., *at)] = ordered[at].take(shares[at][:-1].searchsorted(q))
    return _spread_nans(result[()], ordered[..., -1])


def _skipping_nans(measure: Any, lines: Any, weights: Any) -> Any:
    """Applies `measure(lines, weights)` at once to all the lines that have the same number of values."""
    is_value = ~np.isnan(lines)
    if is_value.all():
        return measure(lines, weights)
    outer, n = lines.shape[:-1], lines.shape[-1]
    lines, is_value = lines.reshape(-1, n), is_value.reshape(-1, n)
    counts = is_value.sum(1)
    result: Any = None
    for count in np.unique(counts).tolist()[::-1]:
        rows = counts == count
        if count:
            chosen = is_value & rows[:, None]
            shares = None if weights is None else weights.reshape(-1, n)[chosen].reshape(-1, count)
            part = measure(lines[chosen].reshape(-1, count), shares)
        else:
            part = measure(lines[rows], None)
            for _ in range(part.shape[-1]):
                warn("All-NaN slice encountered")
        if result is None:
            result = np.empty(part.shape[:-1] + counts.shape, part.dtype)
        result[..., rows] = part
    return result.reshape(result.shape[:-1] + outer)[()]

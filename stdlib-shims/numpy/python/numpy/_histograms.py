"""Counting values into bins, in one dimension or several."""

from math import prod
from operator import index

import numpy as np
from numpy._arguments import Any, shape_along, warn

# NumPy adds up weights this many at a time, which shows in the last bits of the totals.
_BLOCK = 65536


def digitize(x: Any, bins: Any, right: bool = False) -> Any:
    """The bin of each value, given edges that rise or fall."""
    x, edges = np.asarray(x), np.asarray(bins)
    if x.dtype.kind == "c":
        raise TypeError("x may not be complex")
    if edges.ndim != 1:
        raise ValueError(f"object {'too deep' if edges.ndim else 'of too small depth'} for desired array")
    side = "left" if right else "right"
    if not (edges[1:] < edges[:-1]).any():
        return edges.searchsorted(x, side)
    if (edges[1:] > edges[:-1]).any():
        raise ValueError("bins must be monotonically increasing or decreasing")
    return len(edges) - edges[::-1].searchsorted(x, side)


def histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> tuple[Any, Any]:
    """The count or total weight in each bin, and the bins' edges. Only the last bin includes its right edge."""
    values, weights = _samples(a, weights)
    edges, limits = _edges(values, bins, range, weights)
    if limits is None:
        totals = _count_by_sorting(values, weights, edges)
    else:
        totals = _count_by_lookup(values, weights, edges, limits)
    if density:
        totals = totals / (edges[1:] - edges[:-1]).astype(float) / totals.sum()
    return totals, edges


def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Any:
    """The edges that `histogram` would use."""
    values, weights = _samples(a, weights)
    return _edges(values, bins, range, weights)[0]


def _samples(a: Any, weights: Any) -> tuple[Any, Any]:
    a = np.asarray(a)
    if a.dtype.kind == "b":
        warn(f"Converting input from bool to {np.uint8} for compatibility.")
        a = a.astype(np.uint8)
    if weights is None:
        return a.ravel(), None
    if np.shape(weights) != a.shape:
        raise ValueError("weights should have the same shape as a.")
    return a.ravel(), np.ravel(weights)


def _count_by_lookup(values: Any, weights: Any, edges: Any, limits: Any) -> Any:
    count = len(edges) - 1
    totals = np.zeros(count, np.intp if weights is None else weights.dtype)
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        inside = (block >= limits[0]) & (block <= limits[1])
        if inside.all():
            inside = ...
        found = edges[1:-1].searchsorted(block[inside].astype(edges.dtype, copy=False), "right")
        if weights is None:
            totals += np.bincount(found, minlength=count)
            continue
        shares = weights[start : start + _BLOCK][inside]
        totals.real += np.bincount(found, shares.real, count).astype(shares.real.dtype)
        if shares.dtype.kind == "c":
            totals.imag += np.bincount(found, shares.imag, count)
    return totals


def _count_by_sorting(values: Any, weights: Any, edges: Any) -> Any:
    below = np.zeros(len(edges), np.intp if weights is None else weights.dtype)
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        order = None if weights is None else block.argsort()
        block = np.sort(block) if order is None else block[order]
        ranks = block.searchsorted(edges)
        ranks[-1:] = block.searchsorted(edges[-1:], "right")
        if weights is None:
            below += ranks
        else:
            below += np.cumulative_sum(weights[start : start + _BLOCK][order], include_initial=True)[ranks]
    return np.diff(below)


def _edges(values: Any, bins: Any, limits: Any, weights: Any) -> tuple[Any, Any]:
    """The edges, and if they are evenly spaced, the range that they were made for."""
    if isinstance(bins, str):
        if bins not in _ESTIMATORS:
            raise ValueError(f"{bins!r} is not a valid estimator for `bins`")
        if weights is not None:
            raise TypeError("Automated estimation of the number of bins is not supported for weighted data")
        low, high = _limits(values, limits)
        count = _estimate(bins, values[(values >= low) & (values <= high)], low, high)
    elif np.ndim(bins):
        edges = np.asarray(bins)
        if edges.ndim > 1:
            raise ValueError("`bins` must be 1d, when an array")
        if (edges[1:] < edges[:-1]).any():
            raise ValueError("`bins` must increase monotonically, when an array")
        return edges, None
    else:
        count = _bin_count(bins, "`bins`", "an integer, a string, or an array")
        low, high = _limits(values, limits)

    dtype = np.result_type(low, high, values)
    edges = np.linspace(low, high, count + 1, dtype=float if dtype.kind in "iu" else dtype)
    if (edges[1:] <= edges[:-1]).any():
        raise ValueError(f"Too many bins for data range. Cannot create {count} finite-sized bins.")
    return edges, (low, high)


def _bin_count(bins: Any, name: str, expected: str) -> int:
    try:
        count = index(bins)
    except TypeError:
        raise TypeError(f"{name} must be {expected}") from None
    if count < 1:
        raise ValueError(f"{name} must be positive, when an integer")
    return count


def _limits(values: Any, limits: Any) -> tuple[Any, Any]:
    low, high = limits if limits is not None else (values.min(), values.max()) if values.size else (0, 1)
    if low > high:
        raise ValueError("max must be larger than min in range parameter.")
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError(f"{'autodetected' if limits is None else 'supplied'} range of [{low}, {high}] is not finite")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def _distance(low: Any, high: Any) -> Any:
    """`high - low`, which for signed integers may need the unsigned type."""
    dtype = np.result_type(low, high)
    return np.dtype(f"u{dtype.itemsize}").type(int(high) - int(low)) if dtype.kind == "i" else np.subtract(high, low)


def _estimate(name: str, x: Any, low: Any, high: Any) -> int:
    width = _ESTIMATORS[name](x, _distance(x.min(), x.max()), (low, high)) if x.size else 0
    if not width:
        return 1
    return int(np.ceil(_distance(low, high) / (max(width, 1) if x.dtype.kind in "iu" else width)))


def _doane(x: Any, spread: Any, limits: Any) -> Any:
    n, deviation = x.size, x.std()
    if n <= 2 or not deviation > 0:
        return 0
    skewness = np.power((x - x.mean()) / deviation, 3).mean()
    its_error = np.sqrt(6.0 * (n - 2) / ((n + 1.0) * (n + 3)))
    return spread / (1.0 + np.log2(n) + np.log2(1.0 + abs(skewness) / its_error))


def _stone(x: Any, spread: Any, limits: Any) -> Any:
    """The width with the least cross-validated squared error."""
    if spread == 0:
        return 0

    def risk(count: int) -> Any:
        shares = histogram(x, count, limits)[0] / x.size
        return (2 - (x.size + 1) * shares.dot(shares)) / (spread / count)

    most = max(100, int(x.size**0.5))
    best = min(range(1, most + 1), key=risk)
    if best == most:
        warn("The number of bins estimated may be suboptimal.")
    return spread / best


def _auto(*data: Any) -> Any:
    fd, root, sturges = (_ESTIMATORS[name](*data) for name in ("fd", "sqrt", "sturges"))
    return min(max(fd, root / 2), sturges)


# Rules for the width of a bin, from the values, their spread and the range.
_ESTIMATORS: dict[str, Any] = {
    "auto": _auto,
    "doane": _doane,
    "fd": lambda x, spread, limits: 2.0 * np.subtract(*np.percentile(x, [75, 25])) * x.size ** (-1 / 3),
    "rice": lambda x, spread, limits: spread / (2.0 * x.size ** (1 / 3)),
    "scott": lambda x, spread, limits: (24.0 * np.pi**0.5 / x.size) ** (1 / 3) * x.std(),
    "sqrt": lambda x, spread, limits: spread / np.sqrt(x.size),
    "stone": _stone,
    "sturges": lambda x, spread, limits: spread / (np.log2(x.size) + 1.0),
}


def histogramdd(sample: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    """A histogram of points, given as the rows of an array or as a sequence of coordinates, and each axis's edges."""
    is_table = isinstance(sample, np.ndarray) and sample.ndim == 2
    coordinates = sample.T if is_table else np.atleast_2d(sample)
    ndim = len(coordinates)
    if not np.iterable(bins):
        bins = [bins] * ndim
    if len(bins) != ndim:
        raise ValueError("The dimension of bins must be equal to the dimension of the sample x.")
    if range is not None and len(range) != ndim:
        raise ValueError("range argument must have one entry per dimension")

    # Each axis has an extra bin at both ends, for the points outside.
    all_edges = []
    cells = 0
    for axis, x in enumerate(coordinates):
        edges = _axis_edges(x, bins[axis], None if range is None else range[axis], f"`bins[{axis}]`")
        all_edges.append(edges)
        cells = cells * (len(edges) + 1) + (edges.searchsorted(x, "right") - (x == edges[-1]))
    shape = [len(edges) + 1 for edges in all_edges]
    totals = np.bincount(cells, weights, prod(shape)).reshape(shape).astype(float)[(slice(1, -1),) * ndim]
    if density:
        total = totals.sum()
        for axis, edges in enumerate(all_edges):
            totals = totals / np.diff(edges).reshape(shape_along(axis, ndim))
        totals /= total
    return totals, all_edges


def _axis_edges(x: Any, bins: Any, limits: Any, name: str) -> Any:
    if np.ndim(bins) == 0:
        count = _bin_count(bins, name, "an integer, when a scalar")
        return np.linspace(*_limits(x, limits), count + 1)
    edges = np.asarray(bins)
    if edges.ndim > 1:
        raise ValueError(f"{name} must be a scalar or 1d array")
    if (edges[1:] < edges[:-1]).any():
        raise ValueError(f"{name} must be monotonically increasing, when an array")
    return edges


def histogram2d(x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    """A histogram of points in the plane, and the edges along x and along y."""
    if len(x) != len(y):
        raise ValueError("x and y must have the same length.")
    if np.iterable(bins) and len(bins) > 2:
        bins = [bins, bins]
    totals, edges = histogramdd([x, y], bins, range, density, weights)
    return totals, *edges

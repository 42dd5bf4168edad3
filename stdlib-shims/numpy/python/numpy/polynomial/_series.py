"""What all the bases share: evaluation, Vandermonde matrices, fitting and Gauss quadrature."""

import warnings
from operator import index

import numpy as np
from numpy._polynomials import check_points
from numpy.exceptions import RankWarning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def as_series(*given: Any, trim: bool = True) -> list[Any]:
    """New vectors of one inexact dtype, without zeros at the end."""
    vectors = [np.atleast_1d(c) for c in given]
    if any(c.size == 0 for c in vectors):
        raise ValueError("Coefficient array is empty")
    if any(c.ndim != 1 for c in vectors):
        raise ValueError("Coefficient array is not 1-d")
    dtype = np.result_type(*[c.dtype if c.dtype.kind in "fc" else float for c in vectors])
    return [(trimmed(c) if trim else c).astype(dtype) for c in vectors]


def trimmed(c: Any) -> Any:
    used = np.nonzero(c)[0]
    return c[: used[-1] + 1 if len(used) else 1]


def inexact(c: Any) -> Any:
    c = np.atleast_1d(c)
    return c.astype(c.dtype if c.dtype.kind in "fc" else float)


def operands(x: Any, c: Any, tensor: bool) -> tuple[Any, Any]:
    """With `tensor`, each column of `c` meets every element of `x`."""
    x, c = np.asarray(x) if isinstance(x, (list, tuple)) else x, inexact(c)
    return x, c.reshape(c.shape + (1,) * x.ndim) if tensor and isinstance(x, np.ndarray) else c


def clenshaw(c: Any, step: Any) -> tuple[Any, Any]:
    """Folds a series down to its first two coefficients.

    `step(c1, n)` gives what the coefficient `c1` of degree `n` takes from degree `n - 2` and adds to `n - 1`.
    """
    if len(c) == 1:
        return c[0], 0
    c0, c1 = c[-2], c[-1]
    for n in range(len(c) - 1, 1, -1):
        taken, added = step(c1, n)
        c0, c1 = c[n - 2] - taken, c0 + added
    return c0, c1


def degree(deg: Any, name: str = "deg") -> int:
    if not hasattr(deg, "__index__"):
        raise TypeError(f"{name} must be an integer, received {deg}")
    return index(deg)


def vander(x: Any, deg: int, first: Any, following: Any) -> Any:
    """The basis at each `x`. `first(x)` is degree 1, and `following(x, last, before, n)` is degree `n`."""
    if degree(deg) < 0:
        raise ValueError("deg must be non-negative")
    x = np.atleast_1d(x) + 0.0
    table = np.empty((deg + 1, *x.shape), x.dtype)
    table[0] = x * 0 + 1
    for n in range(1, deg + 1):
        table[n] = first(x) if n == 1 else following(x, table[n - 1], table[n - 2], n)
    return table.transpose(*range(1, table.ndim), 0)


def fit(basis: Any, x: Any, y: Any, deg: Any, rcond: float | None, full: bool, w: Any) -> Any:
    """The least-squares series up to degree `deg`, or with only the degrees that it lists."""
    x, y, deg = np.asarray(x) + 0.0, np.asarray(y) + 0.0, np.asarray(deg)
    if deg.ndim > 1 or deg.dtype.kind not in "iu" or deg.size == 0:
        raise TypeError("deg must be an int or non-empty 1-D array of int")
    if deg.min() < 0:
        raise ValueError("expected deg >= 0")
    check_points(x, y)
    used = np.sort(deg) if deg.ndim else np.arange(int(deg) + 1)
    design = basis(x, used[-1])[:, used]
    if w is not None:
        w = np.asarray(w) + 0.0
        if w.ndim != 1:
            raise TypeError("expected 1D vector for w")
        if len(w) != len(x):
            raise TypeError("expected x and w to have same length")
        design, y = design * w[:, None], (y.T * w).T
    if rcond is None:
        rcond = len(x) * np.finfo(x.dtype).eps

    # Columns of equal length make the problem far better conditioned.
    lengths = np.sqrt(np.square(abs(design)).sum(axis=0))
    lengths[lengths == 0] = 1
    solution, residuals, rank, singular = np.linalg.lstsq(design / lengths, y, rcond)
    c = np.zeros((used[-1] + 1, *y.shape[1:]), solution.dtype)
    c[used] = (solution.T / lengths).T
    if full:
        return c, [residuals, rank, singular, rcond]
    if rank != len(used):
        warnings.warn("The fit may be poorly conditioned", RankWarning, stacklevel=3)
    return c


def gauss(deg: int, total: float, diagonal: Any, beside: Any) -> tuple[Any, Any]:
    """The nodes and weights for a basis whose weight function has the integral `total`.

    Its orthonormal form obeys x p[n] = beside(n + 1) p[n + 1] + diagonal(n) p[n] + beside(n) p[n - 1].
    """
    if degree(deg) <= 0:
        raise ValueError("deg must be a positive integer")
    a, b = diagonal(np.arange(float(deg))), [0.0, *beside(np.arange(1.0, deg + 1)).tolist()]
    x = np.linalg.eigvalsh(np.diag(a) + np.diag(np.array(b[1:-1]), -1))

    def walk(x: Any) -> tuple[Any, Any]:
        """Newton's correction to a root of p[deg], and the sum of the squares of the lower members."""
        p, before, slope, slope_before, squares = np.ones(deg), 0.0, 0.0, 0.0, 0.0
        for n in range(deg):
            squares = squares + p * p
            slope, slope_before = (p + (x - a[n]) * slope - b[n] * slope_before) / b[n + 1], slope
            p, before = ((x - a[n]) * p - b[n] * before) / b[n + 1], p
        return p / slope, squares

    # Far out in the tails the squares overflow, and the weight is then 0 as it should be.
    with np.errstate(over="ignore"):
        x -= walk(x)[0]
        weights = 1 / walk(x)[1]
    if not a.any():
        x, weights = (x - x[::-1]) / 2, (weights + weights[::-1]) / 2
    return x, weights * (total / weights.sum())

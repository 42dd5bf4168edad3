"""Chebyshev series of the first kind, which are orthogonal on [-1, 1] with weight 1 / sqrt(1 - x²)."""

import numpy as np
from numpy.polynomial import _series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["chebfit", "chebgauss", "chebpts1", "chebpts2", "chebval", "chebvander"]


def chebval(x: Any, c: Any, tensor: bool = True) -> Any:
    """The value of a series."""
    x, c = _series.operands(x, c, tensor)
    c0, c1 = _series.clenshaw(c, lambda c1, n: (c1, c1 * (2 * x)))
    return c0 + c1 * x


def chebvander(x: Any, deg: int) -> Any:
    """The members of the basis up to degree `deg`, along a new last axis."""
    return _series.vander(x, deg, lambda x: x, lambda x, last, before, n: last * (2 * x) - before)


def chebfit(x: Any, y: Any, deg: Any, rcond: float | None = None, full: bool = False, w: Any = None) -> Any:
    """The least-squares series through points."""
    return _series.fit(chebvander, x, y, deg, rcond, full, w)


def chebgauss(deg: int) -> tuple[Any, Any]:
    """The nodes and weights of Gauss quadrature."""
    if _series.degree(deg) <= 0:
        raise ValueError("deg must be a positive integer")
    return np.cos(np.pi * np.arange(1, 2 * deg, 2) / (2.0 * deg)), np.full(deg, np.pi / deg)


def chebpts1(npts: int) -> Any:
    """The roots of the member of degree `npts`, in ascending order."""
    if npts < 1:
        raise ValueError("npts must be >= 1")
    return np.sin(0.5 * np.pi / npts * np.arange(1 - npts, npts + 1, 2))


def chebpts2(npts: int) -> Any:
    """The extremes of the member of degree `npts - 1`, in ascending order."""
    if npts < 2:
        raise ValueError("npts must be >= 2")
    return np.cos(np.linspace(-np.pi, 0, npts))

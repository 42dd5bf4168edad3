"""Laguerre series, which are orthogonal on [0, ∞) with weight exp(-x)."""

import numpy as np
from numpy.polynomial import _series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["lagfit", "laggauss", "lagval", "lagvander"]


def lagval(x: Any, c: Any, tensor: bool = True) -> Any:
    """The value of a series."""
    x, c = _series.operands(x, c, tensor)
    c0, c1 = _series.clenshaw(c, lambda c1, n: (c1 * (n - 1) / n, c1 * (2 * n - 1 - x) / n))
    return c0 + c1 * (1 - x)


def lagvander(x: Any, deg: int) -> Any:
    """The members of the basis up to degree `deg`, along a new last axis."""
    return _series.vander(
        x, deg, lambda x: 1 - x, lambda x, last, before, n: (last * (2 * n - 1 - x) - before * (n - 1)) / n
    )


def lagfit(x: Any, y: Any, deg: Any, rcond: float | None = None, full: bool = False, w: Any = None) -> Any:
    """The least-squares series through points."""
    return _series.fit(lagvander, x, y, deg, rcond, full, w)


def laggauss(deg: int) -> tuple[Any, Any]:
    """The nodes and weights of Gauss quadrature."""
    return _series.gauss(deg, 1.0, lambda n: 2 * n + 1, np.negative)

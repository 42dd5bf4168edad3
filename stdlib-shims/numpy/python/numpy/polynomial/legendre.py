"""Legendre series, which are orthogonal on [-1, 1] with weight 1."""

import numpy as np
from numpy.polynomial import _series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["legfit", "leggauss", "legval", "legvander"]


def legval(x: Any, c: Any, tensor: bool = True) -> Any:
    """The value of a series."""
    x, c = _series.operands(x, c, tensor)
    c0, c1 = _series.clenshaw(c, lambda c1, n: (c1 * ((n - 1) / n), c1 * x * ((2 * n - 1) / n)))
    return c0 + c1 * x


def legvander(x: Any, deg: int) -> Any:
    """The members of the basis up to degree `deg`, along a new last axis."""
    return _series.vander(
        x, deg, lambda x: x, lambda x, last, before, n: (last * x * (2 * n - 1) - before * (n - 1)) / n
    )


def legfit(x: Any, y: Any, deg: Any, rcond: float | None = None, full: bool = False, w: Any = None) -> Any:
    """The least-squares series through points."""
    return _series.fit(legvander, x, y, deg, rcond, full, w)


def leggauss(deg: int) -> tuple[Any, Any]:
    """The nodes and weights of Gauss quadrature."""
    return _series.gauss(deg, 2.0, np.zeros_like, lambda n: n / np.sqrt(4 * n * n - 1))

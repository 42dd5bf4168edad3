"""Probabilists' Hermite series, which are orthogonal with weight exp(-x² / 2)."""

import numpy as np
from numpy.polynomial import _series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["hermefit", "hermegauss", "hermeval", "hermevander"]


def hermeval(x: Any, c: Any, tensor: bool = True) -> Any:
    """The value of a series."""
    x, c = _series.operands(x, c, tensor)
    c0, c1 = _series.clenshaw(c, lambda c1, n: (c1 * (n - 1), c1 * x))
    return c0 + c1 * x


def hermevander(x: Any, deg: int) -> Any:
    """The members of the basis up to degree `deg`, along a new last axis."""
    return _series.vander(x, deg, lambda x: x, lambda x, last, before, n: last * x - before * (n - 1))


def hermefit(x: Any, y: Any, deg: Any, rcond: float | None = None, full: bool = False, w: Any = None) -> Any:
    """The least-squares series through points."""
    return _series.fit(hermevander, x, y, deg, rcond, full, w)


def hermegauss(deg: int) -> tuple[Any, Any]:
    """The nodes and weights of Gauss quadrature."""
    return _series.gauss(deg, np.sqrt(2 * np.pi), np.zeros_like, np.sqrt)

"""Physicists' Hermite series, which are orthogonal with weight exp(-x²)."""

import numpy as np
from numpy.polynomial._basis import Basis, degrees, raised
from numpy.polynomial._class import Series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Basis(Basis):
    total_weight = float(np.sqrt(np.pi))

    def recurrence(self, n: Any) -> tuple[Any, Any, Any, Any]:
        return 1, 0, 2 * n, 2

    def first(self, x: Any) -> Any:
        return x * 2

    def line(self, off: Any, scl: Any) -> Any:
        return super().line(off, scl / 2)

    def following(self, x: Any, last: Any, before: Any, n: int) -> Any:
        return last * (x * 2) - before * (2 * (n - 1))

    def fold(self, x: Any, c: Any, n: int) -> tuple[Any, Any]:
        return c * (2 * (n - 1)), c * (x * 2)

    def derivative(self, c: Any) -> Any:
        return (c * (2 * degrees(c)))[1:]

    def antiderivative(self, c: Any) -> Any:
        return raised(c / (2 * degrees(c) + 2))


class Hermite(Series):
    _basis = _Basis()
    basis_name = "H"


__all__ = ["Hermite", *Hermite._basis.export("herm", globals())]

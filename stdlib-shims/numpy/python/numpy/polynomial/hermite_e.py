"""Probabilists' Hermite series, which are orthogonal with weight exp(-x² / 2)."""

import numpy as np
from numpy.polynomial._basis import Basis, degrees, raised
from numpy.polynomial._class import Series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Basis(Basis):
    total_weight = float(np.sqrt(2 * np.pi))
    has_complex_roots = True

    def recurrence(self, n: Any) -> tuple[Any, Any, Any, Any]:
        return 1, 0, n, 1

    def following(self, x: Any, last: Any, before: Any, n: int) -> Any:
        return last * x - before * (n - 1)

    def fold(self, x: Any, c: Any, n: int) -> tuple[Any, Any]:
        return c * (n - 1), c * x

    def derivative(self, c: Any) -> Any:
        return (c * degrees(c))[1:]

    def antiderivative(self, c: Any) -> Any:
        return raised(c / (degrees(c) + 1))


class HermiteE(Series):
    _basis = _Basis()
    basis_name = "He"


__all__ = ["HermiteE", *HermiteE._basis.export("herme", globals())]

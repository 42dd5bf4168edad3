"""Laguerre series, which are orthogonal on [0, ∞) with weight exp(-x)."""

import numpy as np
from numpy.polynomial._basis import Basis, raised
from numpy.polynomial._class import Series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Basis(Basis):
    total_weight = 1.0

    def recurrence(self, n: Any) -> tuple[Any, Any, Any, Any]:
        return -n - 1, 2 * n + 1, -n, 1

    def first(self, x: Any) -> Any:
        return 1 - x

    def line(self, off: Any, scl: Any) -> Any:
        return super().line(off + scl, -scl)

    def following(self, x: Any, last: Any, before: Any, n: int) -> Any:
        return (last * (2 * n - 1 - x) - before * (n - 1)) / n

    def fold(self, x: Any, c: Any, n: int) -> tuple[Any, Any]:
        return c * (n - 1) / n, c * (2 * n - 1 - x) / n

    def derivative(self, c: Any) -> Any:
        return -np.cumsum(c[:0:-1], axis=0)[::-1]

    def antiderivative(self, c: Any) -> Any:
        result = raised(-c)
        result[:-1] += c
        return result


class Laguerre(Series):
    _basis = _Basis()
    basis_name = "L"
    domain = np.array([0.0, 1.0])
    window = np.array([0.0, 1.0])


__all__ = ["Laguerre", *Laguerre._basis.export("lag", globals())]

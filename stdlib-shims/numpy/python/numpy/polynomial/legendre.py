"""Legendre series, which are orthogonal on [-1, 1] with weight 1."""

from numpy.polynomial._basis import Basis, degrees, raised
from numpy.polynomial._class import Series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Basis(Basis):
    total_weight = 2.0
    has_complex_roots = True

    def recurrence(self, n: Any) -> tuple[Any, Any, Any, Any]:
        return n + 1, 0, n, 2 * n + 1

    def following(self, x: Any, last: Any, before: Any, n: int) -> Any:
        return (last * x * (2 * n - 1) - before * (n - 1)) / n

    def fold(self, x: Any, c: Any, n: int) -> tuple[Any, Any]:
        return c * ((n - 1) / n), c * x * ((2 * n - 1) / n)

    def derivative(self, c: Any) -> Any:
        for n in range(len(c) - 1, 2, -1):
            c[n - 2] += c[n]
        return (c * (2 * degrees(c) - 1))[1:]

    def antiderivative(self, c: Any) -> Any:
        shares = c / (2 * degrees(c) + 1)
        result = raised(shares)
        result[1:-2] -= shares[2:]
        return result


class Legendre(Series):
    _basis = _Basis()
    basis_name = "P"


__all__ = ["Legendre", *Legendre._basis.export("leg", globals())]

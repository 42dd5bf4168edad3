"""Power series: `c[n]` is the coefficient of `x ** n`."""

import numpy as np
from numpy.polynomial._basis import Basis, as_series, degrees, raised, trimmed
from numpy.polynomial._class import Series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class _Basis(Basis):
    def recurrence(self, n: Any) -> tuple[Any, Any, Any, Any]:
        return 1, 0, 0, 1

    def following(self, x: Any, last: Any, before: Any, n: int) -> Any:
        return last * x

    def evaluate(self, x: Any, c: Any) -> Any:
        total = c[-1] + x * 0
        for coefficient in c[-2::-1]:
            total = coefficient + total * x
        return total

    def derivative(self, c: Any) -> Any:
        return (c * degrees(c))[1:]

    def antiderivative(self, c: Any) -> Any:
        return raised(c / (degrees(c) + 1))

    def mul(self, c1: Any, c2: Any) -> Any:
        return trimmed(np.convolve(*as_series(c1, c2)))

    def long_division(self, rest: Any, divisor: Any) -> tuple[Any, Any]:
        size, monic = len(divisor) - 1, divisor[:-1] / divisor[-1]
        for top in range(len(rest) - 1, size - 1, -1):
            rest[top - size : top] -= monic * rest[top]
        return rest[size:] / divisor[-1], rest[:size]

    def pow(self, c: Any, pow: int, maxpower: int | None = None) -> Any:
        return super().pow(c, pow, maxpower)


class Polynomial(Series):
    _basis = _Basis()

    def _member(self, n: int, variable: str, style: str) -> str:
        if n == 1:
            return variable
        return variable + (f"**{n}" if style == "ascii" else str(n).translate(_SUPERSCRIPTS))


__all__ = ["Polynomial", *Polynomial._basis.export("poly", globals())]

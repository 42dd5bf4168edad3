"""Chebyshev series of the first kind, which are orthogonal on [-1, 1] with weight 1 / sqrt(1 - x²)."""

import numpy as np
from numpy.polynomial._basis import Basis, as_series, degrees, raised, trimmed
from numpy.polynomial._class import Series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Basis(Basis):
    total_weight = np.pi
    has_complex_roots = True

    def recurrence(self, n: Any) -> tuple[Any, Any, Any, Any]:
        return (1, 0, 1, 2) if n else (1, 0, 0, 1)

    def following(self, x: Any, last: Any, before: Any, n: int) -> Any:
        return last * (2 * x) - before

    def fold(self, x: Any, c: Any, n: int) -> tuple[Any, Any]:
        return c, c * (2 * x)

    def derivative(self, c: Any) -> Any:
        for n in range(len(c) - 1, 2, -1):
            c[n - 2] += n * c[n] / (n - 2)
        result = (c * (2 * degrees(c)))[1:]
        result[0] = c[1]
        return result

    def antiderivative(self, c: Any) -> Any:
        n = degrees(c)
        result = raised(c / (2 * n + 2))
        result[1] = c[0]
        result[1:-2] -= c[2:] / (2 * n[2:] - 2)
        return result

    def mul(self, c1: Any, c2: Any) -> Any:
        # T[n] is (z ** n + z ** -n) / 2 on the unit circle, where a product is a convolution.
        product = np.convolve(*[np.concatenate([c[:0:-1] / 2, c[:1], c[1:] / 2]) for c in as_series(c1, c2)])
        product = product[len(product) // 2 :].copy()
        product[1:] *= 2
        return trimmed(product)

    def quadrature(self, deg: int) -> tuple[Any, Any]:
        return np.cos(np.pi * np.arange(1, 2 * deg, 2) / (2.0 * deg)), np.full(deg, np.pi / deg)


class Chebyshev(Series):
    _basis = _Basis()
    basis_name = "T"

    @classmethod
    def interpolate(cls, func: Any, deg: int, domain: Any = None, args: Any = ()) -> Any:
        """The series that meets `func` at the Chebyshev points of the domain."""
        variable = cls.identity(domain)
        return cls(chebinterpolate(lambda x: func(variable.coef[0] + variable.coef[1] * x, *args), deg), domain)


def chebinterpolate(func: Any, deg: int, args: Any = ()) -> Any:
    """The series that meets `func` at the points of `chebpts1`."""
    if deg < 0:
        raise ValueError("expected deg >= 0")
    x = chebpts1(deg + 1)
    c = np.dot(Chebyshev._basis.vander(x, deg).T, func(x, *args))
    c[0] /= len(x)
    c[1:] /= 0.5 * len(x)
    return c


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


__all__ = ["Chebyshev", "chebinterpolate", "chebpts1", "chebpts2", *Chebyshev._basis.export("cheb", globals())]

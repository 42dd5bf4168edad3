"""Power series: `c[n]` is the coefficient of `x ** n`."""

import numpy as np
from numpy._polynomials import real_if_exactly
from numpy.polynomial import _series

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = """polyadd polyder polydiv polyfit polyfromroots polyint polymul polypow polyroots polysub polytrim polyval
    polyvander""".split()


def polyval(x: Any, c: Any, tensor: bool = True) -> Any:
    """The value of a series, by Horner's rule."""
    x, c = _series.operands(x, c, tensor)
    total = c[-1] + x * 0
    for coefficient in c[-2::-1]:
        total = coefficient + total * x
    return total


def polyvander(x: Any, deg: int) -> Any:
    """The powers of `x` up to `deg`, along a new last axis."""
    return _series.vander(x, deg, lambda x: x, lambda x, last, before, n: last * x)


def polyfit(x: Any, y: Any, deg: Any, rcond: float | None = None, full: bool = False, w: Any = None) -> Any:
    """The least-squares series through points."""
    return _series.fit(polyvander, x, y, deg, rcond, full, w)


def polyadd(c1: Any, c2: Any) -> Any:
    """The sum."""
    short, long = sorted(_series.as_series(c1, c2), key=len)
    long[: len(short)] += short
    return _series.trimmed(long)


def polysub(c1: Any, c2: Any) -> Any:
    """The difference."""
    c1, c2 = _series.as_series(c1, c2)
    return polyadd(c1, -c2)


def polymul(c1: Any, c2: Any) -> Any:
    """The product."""
    return _series.trimmed(np.convolve(*_series.as_series(c1, c2)))


def polydiv(c1: Any, c2: Any) -> tuple[Any, Any]:
    """The quotient and the remainder."""
    c1, c2 = _series.as_series(c1, c2)
    lead, size = c2[-1], len(c2) - 1
    if lead == 0:
        raise ZeroDivisionError
    if len(c1) <= size:
        return c1[:1] * 0, c1
    if size == 0:
        return c1 / lead, c1[:1] * 0
    monic = c2[:-1] / lead
    for top in range(len(c1) - 1, size - 1, -1):
        c1[top - size : top] -= monic * c1[top]
    return c1[size:] / lead, _series.trimmed(c1[:size])


def polypow(c: Any, pow: int, maxpower: int | None = None) -> Any:
    """A whole power."""
    [c] = _series.as_series(c)
    if int(pow) != pow or pow < 0:
        raise ValueError("Power must be a non-negative integer.")
    if maxpower is not None and pow > maxpower:
        raise ValueError("Power is too large")
    product = c if pow else np.ones(1, c.dtype)
    for _ in range(int(pow) - 1):
        product = np.convolve(product, c)
    return product


def polyder(c: Any, m: int = 1, scl: Any = 1, axis: int = 0) -> Any:
    """The derivative of order `m`. Each step is multiplied by `scl`."""
    if _series.degree(m, "the order of derivation") < 0:
        raise ValueError("The order of derivation must be non-negative")
    c = np.moveaxis(_series.inexact(c), axis, -1)
    if m >= c.shape[-1]:
        c, m = c[..., :1] * 0, 0
    for _ in range(m):
        c *= scl
        c = c[..., 1:] * np.arange(1, c.shape[-1]).astype(c.dtype)
    return np.moveaxis(c, -1, axis)


def polyint(c: Any, m: int = 1, k: Any = (), lbnd: Any = 0, scl: Any = 1, axis: int = 0) -> Any:
    """The antiderivative of order `m`. Each step is multiplied by `scl`, and takes the next of `k` at `lbnd`."""
    constants = list(k) if np.ndim(k) else [k]
    if _series.degree(m, "the order of integration") < 0:
        raise ValueError("The order of integration must be non-negative")
    if len(constants) > m:
        raise ValueError("Too many integration constants")
    c = np.moveaxis(_series.inexact(c), axis, 0)
    for constant in constants + [0] * (m - len(constants)):
        c *= scl
        if len(c) > 1 or c.any():
            divisors = np.arange(1, len(c) + 1).astype(c.dtype)
            c = np.concatenate([c[:1] * 0, (c.T / divisors).T])
        c[0] += constant - polyval(lbnd, c)
    return np.moveaxis(c, 0, axis)


def polyfromroots(roots: Any) -> Any:
    """The monic series with these roots."""
    if len(roots) == 0:
        return np.ones(1)
    [roots] = _series.as_series(roots, trim=False)
    factors = [np.array([-root, 1]) for root in np.sort(roots)]
    # Halves of equal degree lose the least precision.
    while len(factors) > 1:
        half = len(factors) // 2
        products = [polymul(factors[i], factors[i + half]) for i in range(half)]
        if len(factors) % 2:
            products[0] = polymul(products[0], factors[-1])
        factors = products
    return factors[0]


def polyroots(c: Any) -> Any:
    """The roots in ascending order, as eigenvalues of the companion matrix."""
    [c] = _series.as_series(c)
    if len(c) <= 2:
        return -c[:-1] / c[-1]
    companion = np.eye(len(c) - 1, k=-1, dtype=c.dtype)
    companion[:, -1] -= c[:-1] / c[-1]
    return np.sort(real_if_exactly(np.linalg.eigvals(companion), c.dtype))


def polytrim(c: Any, tol: float = 0) -> Any:
    """Drops the coefficients at the end that are no larger than `tol`."""
    if tol < 0:
        raise ValueError("tol must be non-negative")
    [c] = _series.as_series(c)
    kept = np.nonzero(abs(c) > tol)[0]
    return c[: kept[-1] + 1] if len(kept) else c[:1] * 0

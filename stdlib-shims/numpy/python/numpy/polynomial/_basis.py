"""The calculus of series in any basis whose members obey a recurrence of three terms."""

import warnings
from operator import index

import numpy as np
from numpy._polynomials import check_points, real_if_exactly
from numpy.exceptions import RankWarning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EXPORTED = "add der div fit fromroots int line mul mulx pow roots sub trim val vander".split()


class Basis:
    """A subclass gives the formulas of one basis, each in the order of operations that NumPy uses."""

    # The integral of the weight under which the members are orthogonal, if they are.
    total_weight: float | None = None
    # NumPy gives the roots of some bases as complex numbers even if all are real.
    has_complex_roots = False

    def recurrence(self, n: Any) -> tuple[Any, Any, Any, Any]:
        """`up, same, down, divisor` such that x P[n] = (up P[n + 1] + same P[n] + down P[n - 1]) / divisor."""
        raise NotImplementedError

    def first(self, x: Any) -> Any:
        """The member of degree 1."""
        return x

    def following(self, x: Any, last: Any, before: Any, n: int) -> Any:
        """The member of degree `n`, from the two below it."""
        raise NotImplementedError

    def fold(self, x: Any, c: Any, n: int) -> tuple[Any, Any]:
        """What the coefficient `c` of degree `n` takes from that of degree `n - 2`, and adds to that of `n - 1`."""
        raise NotImplementedError

    def fold_series(self, c: Any, xc: Any, n: int) -> tuple[Any, Any]:
        """`fold` for a coefficient that is itself a series. `xc` is its product with x."""
        up, same, down, divisor = self.recurrence(n - 1)
        return c * down / up, (self.sub(xc, c * same) if same else xc * divisor) / up

    def derivative(self, c: Any) -> Any:
        """Along the first axis. It may overwrite `c`."""
        raise NotImplementedError

    def antiderivative(self, c: Any) -> Any:
        """Along the first axis, with any constant."""
        raise NotImplementedError

    def export(self, prefix: str, namespace: dict[str, Any]) -> list[str]:
        """Defines the functions of a module, such as `legval` for the prefix `leg`, and returns their names."""
        names = _EXPORTED + ["gauss"] * (self.total_weight is not None)
        functions = {prefix + name: getattr(self, "integ" if name == "int" else name) for name in names}
        namespace.update(functions)
        return list(functions)

    def line(self, off: Any, scl: Any) -> Any:
        """The series of `off + scl * x`."""
        return np.array([off, scl] if scl != 0 else [off])

    def val(self, x: Any, c: Any, tensor: bool = True) -> Any:
        """The value of a series. With `tensor`, each column of `c` meets every element of `x`."""
        x, c = np.asarray(x) if isinstance(x, (list, tuple)) else x, _inexact(c)
        return self.evaluate(x, c.reshape(c.shape + (1,) * x.ndim) if tensor and isinstance(x, np.ndarray) else c)

    def evaluate(self, x: Any, c: Any) -> Any:
        """Clenshaw's method."""
        c0, c1 = (c[0], 0) if len(c) == 1 else (c[-2], c[-1])
        for n in range(len(c) - 1, 1, -1):
            taken, added = self.fold(x, c1, n)
            c0, c1 = c[n - 2] - taken, c0 + added
        return c0 + c1 * self.first(x)

    def vander(self, x: Any, deg: int) -> Any:
        """The members up to degree `deg`, along a new last axis."""
        if _count(deg, "deg") < 0:
            raise ValueError("deg must be non-negative")
        x = np.atleast_1d(x) + 0.0
        table = np.empty((deg + 1, *x.shape), x.dtype)
        table[0] = x * 0 + 1
        for n in range(1, deg + 1):
            table[n] = self.first(x) if n == 1 else self.following(x, table[n - 1], table[n - 2], n)
        return np.moveaxis(table, 0, -1)

    def add(self, c1: Any, c2: Any) -> Any:
        short, long = sorted(as_series(c1, c2), key=len)
        long[: len(short)] += short
        return trimmed(long)

    def sub(self, c1: Any, c2: Any) -> Any:
        c1, c2 = as_series(c1, c2)
        return self.add(c1, -c2)

    def mulx(self, c: Any) -> Any:
        """The product with x."""
        [c] = as_series(c)
        if len(c) == 1 and c[0] == 0:
            return c
        product = np.concatenate([c[:1] * 0, c])
        for n, coefficient in enumerate(c):
            up, same, down, divisor = self.recurrence(n)
            product[n + 1] = coefficient * up / divisor
            if same:
                product[n] += coefficient * same / divisor
            if n and down:
                product[n - 1] += coefficient * down / divisor
        return product

    def mul(self, c1: Any, c2: Any) -> Any:
        """Clenshaw's method on the shorter series, with the longer as a factor of each coefficient."""
        c, other = sorted(as_series(c1, c2), key=len)
        c0, c1 = (c[0] * other, other[:1] * 0) if len(c) == 1 else (c[-2] * other, c[-1] * other)
        for n in range(len(c) - 1, 1, -1):
            taken, added = self.fold_series(c1, self.mulx(c1), n)
            c0, c1 = self.sub(c[n - 2] * other, taken), self.add(c0, added)
        return self.add(c0, self.fold_series(c1, self.mulx(c1), 1)[1])

    def div(self, c1: Any, c2: Any) -> tuple[Any, Any]:
        """The quotient and the remainder."""
        c1, c2 = as_series(c1, c2)
        if c2[-1] == 0:
            raise ZeroDivisionError
        if len(c1) < len(c2):
            return c1[:1] * 0, c1
        if len(c2) == 1:
            return c1 / c2[0], c1[:1] * 0
        quotient, rest = self.long_division(c1, c2)
        return quotient, trimmed(rest)

    def long_division(self, rest: Any, divisor: Any) -> tuple[Any, Any]:
        quotient = np.empty(len(rest) - len(divisor) + 1, rest.dtype)
        for n in reversed(range(len(quotient))):
            multiple = self.mul([0] * n + [1], divisor)
            quotient[n] = factor = rest[-1] / multiple[-1]
            rest = rest[:-1] - factor * multiple[:-1]
        return quotient, rest

    def pow(self, c: Any, pow: int, maxpower: int | None = 16) -> Any:
        [c] = as_series(c)
        if int(pow) != pow or pow < 0:
            raise ValueError("Power must be a non-negative integer.")
        if maxpower is not None and pow > maxpower:
            raise ValueError("Power is too large")
        product = c if pow else np.ones(1, c.dtype)
        for _ in range(int(pow) - 1):
            product = self.mul(product, c)
        return product

    def der(self, c: Any, m: int = 1, scl: Any = 1, axis: int = 0) -> Any:
        """The derivative of order `m`. Each step is multiplied by `scl`."""
        if _count(m, "the order of derivation") < 0:
            raise ValueError("The order of derivation must be non-negative")
        c = np.moveaxis(_inexact(c), axis, 0)
        if m >= len(c):
            c, m = c[:1] * 0, 0
        for _ in range(m):
            c *= scl
            c = self.derivative(c)
        return np.moveaxis(c, 0, axis)

    def integ(self, c: Any, m: int = 1, k: Any = (), lbnd: Any = 0, scl: Any = 1, axis: int = 0) -> Any:
        """The antiderivative of order `m`. Each step is multiplied by `scl`, and takes the next of `k` at `lbnd`."""
        constants = list(k) if np.ndim(k) else [k]
        if _count(m, "the order of integration") < 0:
            raise ValueError("The order of integration must be non-negative")
        if len(constants) > m:
            raise ValueError("Too many integration constants")
        c = np.moveaxis(_inexact(c), axis, 0)
        for constant in constants + [0] * (m - len(constants)):
            c *= scl
            if len(c) > 1 or c.any():
                c = self.antiderivative(c)
            c[0] += constant - self.val(lbnd, c)
        return np.moveaxis(c, 0, axis)

    def trim(self, c: Any, tol: float = 0) -> Any:
        """Drops the coefficients at the end that are no larger than `tol`."""
        if tol < 0:
            raise ValueError("tol must be non-negative")
        [c] = as_series(c)
        kept = np.nonzero(abs(c) > tol)[0]
        return c[: kept[-1] + 1] if len(kept) else c[:1] * 0

    def fromroots(self, roots: Any) -> Any:
        """The series of the monic polynomial with these roots."""
        if len(roots) == 0:
            return np.ones(1)
        [roots] = as_series(roots, trim=False)
        factors = [self.line(-root, 1) for root in np.sort(roots)]
        # Halves of equal degree lose the least precision.
        while len(factors) > 1:
            half = len(factors) // 2
            products = [self.mul(factors[i], factors[i + half]) for i in range(half)]
            if len(factors) % 2:
                products[0] = self.mul(products[0], factors[-1])
            factors = products
        return factors[0]

    def roots(self, c: Any) -> Any:
        """The roots in ascending order, as the eigenvalues of multiplying by x modulo the series."""
        [c] = as_series(c)
        if len(c) == 1:
            return c[:0]
        up, same, down = self._bands(len(c) - 1)
        matrix = (np.diag(same) + np.diag(up[:-1], -1) + np.diag(down[1:], 1)).astype(c.dtype)
        matrix[:, -1] -= c[:-1] / c[-1] * up[-1]
        if self.total_weight is not None:
            # Between members of equal norm the bands are symmetric, which keeps the roots accurate.
            norms = np.cumprod(np.concatenate([[1.0], np.sqrt(down[1:] / up[:-1])]))
            matrix *= norms[:, None] / norms
        found = np.linalg.eigvals(matrix)
        return np.sort(found if self.has_complex_roots and len(c) > 2 else real_if_exactly(found, c.dtype))

    def _bands(self, count: int) -> Any:
        """The three coefficients of the recurrence, for the first `count` members."""
        terms = np.array([self.recurrence(n) for n in range(count)], float).T
        return terms[:3] / terms[3]

    def fit(self, x: Any, y: Any, deg: Any, rcond: float | None = None, full: bool = False, w: Any = None) -> Any:
        """The least-squares series up to degree `deg`, or with only the degrees that it lists."""
        x, y, deg = np.asarray(x) + 0.0, np.asarray(y) + 0.0, np.asarray(deg)
        if deg.ndim > 1 or deg.dtype.kind not in "iu" or deg.size == 0:
            raise TypeError("deg must be an int or non-empty 1-D array of int")
        if deg.min() < 0:
            raise ValueError("expected deg >= 0")
        check_points(x, y)
        used = np.sort(deg) if deg.ndim else np.arange(int(deg) + 1)
        design = self.vander(x, used[-1])[:, used]
        if w is not None:
            w = np.asarray(w) + 0.0
            if w.ndim != 1:
                raise TypeError("expected 1D vector for w")
            if len(w) != len(x):
                raise TypeError("expected x and w to have same length")
            design, y = design * w[:, None], (y.T * w).T
        if rcond is None:
            rcond = len(x) * np.finfo(x.dtype).eps

        # Columns of equal length make the problem far better conditioned.
        lengths = np.sqrt(np.square(abs(design)).sum(axis=0))
        lengths[lengths == 0] = 1
        solution, residuals, rank, singular = np.linalg.lstsq(design / lengths, y, rcond)
        c = np.zeros((used[-1] + 1, *y.shape[1:]), solution.dtype)
        c[used] = (solution.T / lengths).T
        if full:
            return c, [residuals, rank, singular, rcond]
        if rank != len(used):
            warnings.warn("The fit may be poorly conditioned", RankWarning, stacklevel=2)
        return c

    def gauss(self, deg: int) -> tuple[Any, Any]:
        """The nodes and weights of Gauss quadrature."""
        if _count(deg, "deg") <= 0:
            raise ValueError("deg must be a positive integer")
        return self.quadrature(deg)

    def quadrature(self, deg: int) -> tuple[Any, Any]:
        # Scaled to one norm, the members obey x p[n] = b[n + 1] p[n + 1] + a[n] p[n] + b[n] p[n - 1].
        up, a, down = self._bands(deg + 1)
        b = np.concatenate([[0.0], np.sqrt(up[:-1] * down[1:])])
        x = np.linalg.eigvalsh(np.diag(a[:-1]) + np.diag(b[1:-1], -1))

        def walk(x: Any) -> tuple[Any, Any]:
            """Newton's correction to a root of p[deg], and the sum of the squares of the lower members."""
            p, before, slope, slope_before, squares = np.ones(deg), 0.0, 0.0, 0.0, 0.0
            for n in range(deg):
                squares = squares + p * p
                slope, slope_before = (p + (x - a[n]) * slope - b[n] * slope_before) / b[n + 1], slope
                p, before = ((x - a[n]) * p - b[n] * before) / b[n + 1], p
            return p / slope, squares

        # Far out in the tails the squares overflow, and the weight is then 0 as it should be.
        with np.errstate(over="ignore"):
            x -= walk(x)[0]
            weights = 1 / walk(x)[1]
        if not a.any():
            x, weights = (x - x[::-1]) / 2, (weights + weights[::-1]) / 2
        return x, weights * (self.total_weight / weights.sum())


def as_series(*given: Any, trim: bool = True) -> list[Any]:
    """New vectors of one inexact dtype, without zeros at the end."""
    vectors = [np.atleast_1d(c) for c in given]
    if any(c.size == 0 for c in vectors):
        raise ValueError("Coefficient array is empty")
    if any(c.ndim != 1 for c in vectors):
        raise ValueError("Coefficient array is not 1-d")
    dtype = np.result_type(*[c.dtype if c.dtype.kind in "fc" else float for c in vectors])
    return [(trimmed(c) if trim else c).astype(dtype) for c in vectors]


def trimmed(c: Any) -> Any:
    used = np.nonzero(c)[0]
    return c[: used[-1] + 1 if len(used) else 1]


def degrees(c: Any) -> Any:
    """0, 1, 2 and so on along the first axis of `c`, in its own dtype."""
    return np.arange(len(c)).astype(c.dtype).reshape((-1,) + (1,) * (c.ndim - 1))


def raised(c: Any) -> Any:
    """The same coefficients, each one degree higher."""
    return np.concatenate([c[:1] * 0, c])


def _inexact(c: Any) -> Any:
    c = np.atleast_1d(c)
    return c.astype(c.dtype if c.dtype.kind in "fc" else float)


def _count(value: Any, name: str) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, received {value}")
    return index(value)

"""Polynomials as coefficients from the highest power down: `polyfit`, `polyval`, `poly1d` and their kin."""

import warnings

import numpy as np
from numpy.exceptions import RankWarning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LINE_WIDTH = 70


def polyfit(
    x: Any, y: Any, deg: int, rcond: float | None = None, full: bool = False, w: Any = None, cov: Any = False
) -> Any:
    """The least-squares polynomial through points, for each column of `y`."""
    x, y, count = np.asarray(x) + 0.0, np.asarray(y) + 0.0, int(deg) + 1
    if deg < 0:
        raise ValueError("expected deg >= 0")
    check_points(x, y)
    if rcond is None:
        rcond = len(x) * np.finfo(x.dtype).eps
    design = np.vander(x, count)
    if w is not None:
        w = np.asarray(w) + 0.0
        if w.ndim != 1:
            raise TypeError("expected a 1-d array for weights")
        if len(w) != len(y):
            raise TypeError("expected w and y to have the same length")
        design *= w[:, None]
        y *= w if y.ndim == 1 else w[:, None]

    # Columns of equal length make the problem far better conditioned.
    lengths = np.sqrt((design * design).sum(axis=0))
    design /= lengths
    solution, residuals, rank, singular = np.linalg.lstsq(design, y, rcond)
    coefficients = (solution.T / lengths).T
    if full:
        return coefficients, residuals, rank, singular, rcond
    if rank != count:
        warnings.warn("Polyfit may be poorly conditioned", RankWarning, stacklevel=2)
    if not cov:
        return coefficients
    if cov != "unscaled" and len(x) <= count:
        raise ValueError("the number of data points must exceed order to scale the covariance matrix")
    covariance = np.linalg.inv(np.dot(design.T, design)) / (lengths[:, None] * lengths)
    variance = 1 if cov == "unscaled" else residuals / (len(x) - count)
    return coefficients, (covariance if y.ndim == 1 else covariance[:, :, None]) * variance


def check_points(x: Any, y: Any) -> None:
    if x.ndim != 1:
        raise TypeError("expected 1D vector for x")
    if x.size == 0:
        raise TypeError("expected non-empty vector for x")
    if y.ndim not in (1, 2):
        raise TypeError("expected 1D or 2D array for y")
    if len(x) != len(y):
        raise TypeError("expected x and y to have same length")


def polyval(p: Any, x: Any) -> Any:
    """The value at `x`, by Horner's rule. If `x` is a `poly1d`, the composition."""
    total: Any = 0
    if not isinstance(x, poly1d):
        x = np.asarray(x)
        total = np.zeros_like(x)
    for coefficient in _array(p):
        total = total * x + coefficient
    return total


def roots(p: Any) -> Any:
    """The roots, as eigenvalues of the companion matrix."""
    p = _vector(p)
    if p.ndim != 1:
        raise ValueError("Input must be a rank-1 array.")
    used = np.nonzero(p)[0]
    if len(used) == 0:
        return np.array([])
    zeros = len(p) - 1 - used[-1]
    p = p[used[0] : used[-1] + 1]
    found = np.array([])
    if len(p) > 1:
        companion = np.eye(len(p) - 1, k=-1, dtype=p.dtype if p.dtype.kind in "fc" else float)
        p = p.astype(companion.dtype)
        companion[0] = -p[1:] / p[0]
        found = real_if_exactly(np.linalg.eigvals(companion), companion.dtype)
    return np.concatenate([found, np.zeros(zeros, found.dtype)])


def real_if_exactly(eigenvalues: Any, dtype: Any) -> Any:
    """Those of a real matrix are given as reals if all of them are."""
    return eigenvalues.real if dtype.kind != "c" and not eigenvalues.imag.any() else eigenvalues


def poly(seq_of_zeros: Any) -> Any:
    """The monic polynomial with these roots, or a square matrix's characteristic polynomial."""
    zeros = _vector(seq_of_zeros)
    if zeros.ndim == 2 and zeros.shape[0] == zeros.shape[1] != 0:
        zeros = np.linalg.eigvals(zeros)
    elif zeros.ndim != 1:
        raise ValueError("input must be 1d or non-empty square 2d array.")
    elif zeros.dtype.kind != "c" and zeros.dtype != np.float32:
        zeros = zeros.astype(float)
    if len(zeros) == 0:
        return 1.0
    product = np.ones(1, zeros.dtype)
    for zero in zeros:
        product = np.convolve(product, np.array([1, -zero], zeros.dtype))
    if zeros.dtype.kind == "c" and (np.sort(zeros) == np.sort(zeros.conjugate())).all():
        return product.real.copy()
    return product


def polyder(p: Any, m: int = 1) -> Any:
    """The derivative of order `m`."""
    if int(m) < 0:
        raise ValueError("Order of derivative must be positive (see polyint)")
    c = _array(p)
    for _ in range(int(m)):
        c = c[:-1] * np.arange(len(c) - 1, 0, -1)
    return _like(c, p)


def polyint(p: Any, m: int = 1, k: Any = None) -> Any:
    """The antiderivative of order `m`, with the constants `k`."""
    m = int(m)
    if m < 0:
        raise ValueError("Order of integral must be positive (see polyder)")
    constants = np.zeros(m) if k is None else _vector(k)
    if len(constants) == 1 and m > 1:
        constants = constants[0] * np.ones(m)
    if len(constants) < m:
        raise ValueError("k must be a scalar or a rank-1 array of length 1 or >m.")
    c = _array(p)
    for i in range(m):
        c = np.concatenate([c / np.arange(len(c), 0, -1), constants[i : i + 1]])
    return _like(c, p)


def polyadd(a1: Any, a2: Any) -> Any:
    """The sum."""
    return _like(np.add(*_aligned(a1, a2)), a1, a2)


def polysub(a1: Any, a2: Any) -> Any:
    """The difference."""
    return _like(np.subtract(*_aligned(a1, a2)), a1, a2)


def polymul(a1: Any, a2: Any) -> Any:
    """The product."""
    return _like(np.convolve(poly1d(a1).coeffs, poly1d(a2).coeffs), a1, a2)


def polydiv(u: Any, v: Any) -> Any:
    """The quotient and the remainder."""
    dividend, divisor = _vector(u) + 0.0, _vector(v) + 0.0
    rest = dividend.astype(np.result_type(dividend, divisor))
    steps = len(dividend) - len(divisor) + 1
    quotient = np.zeros(max(steps, 1), rest.dtype)
    reciprocal = 1.0 / divisor[0]
    for i in range(steps):
        quotient[i] = factor = reciprocal * rest[i]
        rest[i : i + len(divisor)] -= factor * divisor
    while len(rest) > 1 and abs(rest[0]) <= 1e-8:
        rest = rest[1:]
    return _like(quotient, u, v), _like(rest, u, v)


def _array(p: Any) -> Any:
    return p.coeffs if isinstance(p, poly1d) else np.asarray(p)


def _vector(p: Any) -> Any:
    return np.atleast_1d(_array(p))


def _like(coefficients: Any, *given: Any) -> Any:
    return poly1d(coefficients) if any(isinstance(p, poly1d) for p in given) else coefficients


def _aligned(first: Any, second: Any) -> list[Any]:
    pair = _vector(first), _vector(second)
    length = max(map(len, pair))
    return [np.concatenate([np.zeros(length - len(c), c.dtype), c]) for c in pair]


class poly1d:
    """A polynomial that can be called, printed and used in arithmetic. With `r`, the argument lists its roots."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, c_or_r: Any, r: bool = False, variable: str | None = None) -> None:
        if isinstance(c_or_r, poly1d):
            self.coeffs: Any = c_or_r.coeffs
            self.variable: str = variable or c_or_r.variable
            return
        c = _vector(poly(c_or_r) if r else c_or_r)
        if c.ndim > 1:
            raise ValueError("Polynomial must be 1d only.")
        used = np.nonzero(c)[0]
        self.coeffs = c[used[0] :] if len(used) else np.zeros(1, c.dtype)
        self.variable = variable or "x"

    c = coef = coefficients = property(lambda self: self.coeffs)
    o = order = property(lambda self: len(self.coeffs) - 1)
    r = roots = property(lambda self: roots(self.coeffs))

    def __array__(self, t: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.coeffs, t, copy=copy)

    def __len__(self) -> int:
        return len(self.coeffs) - 1

    def __iter__(self) -> Any:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> Any:
        return self.coeffs[len(self) - power] if 0 <= power <= len(self) else self.coeffs.dtype.type(0)

    def __setitem__(self, power: int, value: Any) -> None:
        if power < 0:
            raise ValueError("Does not support negative powers.")
        if power > len(self):
            self.coeffs = np.concatenate([np.zeros(power - len(self), self.coeffs.dtype), self.coeffs])
        self.coeffs[len(self) - power] = value

    def __call__(self, val: Any) -> Any:
        return polyval(self.coeffs, val)

    def deriv(self, m: int = 1) -> poly1d:
        return poly1d(polyder(self.coeffs, m))

    def integ(self, m: int = 1, k: Any = 0) -> poly1d:
        return poly1d(polyint(self.coeffs, m, k))

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, poly1d):
            return NotImplemented
        return len(self) == len(other) and (self.coeffs == other.coeffs).all()

    def __neg__(self) -> poly1d:
        return poly1d(-self.coeffs)

    def __pos__(self) -> poly1d:
        return self

    def __add__(self, other: Any) -> Any:
        return polyadd(self, poly1d(other))

    def __sub__(self, other: Any) -> Any:
        return polysub(self, poly1d(other))

    def __rsub__(self, other: Any) -> Any:
        return polysub(poly1d(other), self)

    def __mul__(self, other: Any) -> Any:
        return poly1d(self.coeffs * other) if np.isscalar(other) else polymul(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Any:
        return poly1d(self.coeffs / other) if np.isscalar(other) else polydiv(self, poly1d(other))

    def __rtruediv__(self, other: Any) -> Any:
        return poly1d(other / self.coeffs) if np.isscalar(other) else polydiv(poly1d(other), self)

    def __pow__(self, val: Any) -> poly1d:
        if not np.isscalar(val) or int(val) != val or val < 0:
            raise ValueError("Power to non-negative integers only.")
        product = poly1d([1])
        for _ in range(val):
            product = polymul(self, product)
        return product

    def __repr__(self) -> str:
        return f"poly1d({np.array_repr(self.coeffs)[len('array(') : -1]})"

    def __str__(self) -> str:
        """The terms, with their exponents on a line above."""
        blocks, above, below, pending = [], "", "", ""
        for i, coefficient in enumerate(self.coeffs.tolist()):
            power, text = len(self) - i, _short(coefficient)
            if text == "0":
                continue
            if power:
                text += f" {self.variable}"
            if pending or below:
                text = f" - {text[1:]}" if text[0] == "-" else f" + {text}"
            pending += text
            if power > 1:
                exponent = " " * (len(pending) - 1) + str(power)
                if len(above) + len(exponent) > _LINE_WIDTH:
                    blocks.append(f" {above}\n{below}")
                    above = below = ""
                above, below, pending = above + exponent, below + pending.ljust(len(exponent)), ""
        return "\n".join([*blocks, f" {above}\n{below + pending or '0'}"])


def _short(number: complex) -> str:
    if not number.imag:
        return f"{number.real:.4g}"
    return f"({number.real:.4g} + {number.imag:.4g}j)" if number.real else f"{number.imag:.4g}j"

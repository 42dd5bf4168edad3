"""polyfit, poly1d and their kin, and numpy.polynomial. Whatever goes through linalg or dot has a tolerance."""

import operator

import numpy as np
from cases import array, call, case
from numpy.polynomial import Polynomial

SERIES = [[3], [0], [2, -1], [0, 0, 1.5, 0, -4, 0], [1, -6, 11, -6], [1j, 2, 0.5], array(4, "float32", kind="small")]
POINTS = [2, 0.3, 1j, [1, 2], array((2, 3), kind="unit"), array(3, "float32"), np.int8(3)]
x, y = array(20), array((20, 2), seed=1)
weights = array(20, kind="positive")

for c in SERIES:
    for at in POINTS:
        call("polyval", c, at)
        call("polynomial.polynomial.polyval", at, c)
    for m in [0, 1, 2, 7, -1]:
        for name in ["polyder", "polyint", "polynomial.polynomial.polyder", "polynomial.polynomial.polyint"]:
            call(name, c, m)
    call("polyint", c, 2, [1, 2])
    call("polyint", c, 3, [1, 2])
    call("polynomial.polynomial.polyint", c, 2, [1], 0.5, 3)
    call("polynomial.polynomial.polytrim", c, 4)
    call("polynomial.polynomial.polypow", c, 3)
    for other in SERIES:
        for name in ["polyadd", "polysub", "polymul", "polydiv"]:
            call(name, c, other, layout=False)
            call(f"polynomial.polynomial.{name}", c, other)
    case("roots", c, lambda: np.sort(np.roots(c).round(5) + 0), tolerance=1e-9)
    case("polynomial.polynomial.polyroots", c, lambda: abs(np.polynomial.polynomial.polyroots(c)), tolerance=1e-9)
    call("poly", c)
    call("polynomial.polynomial.polyfromroots", c)
for zeros in [[], [1 + 2j, 1 - 2j], array((3, 3)), array((2, 3))]:
    call("poly", zeros, tolerance=1e-12)
call("roots", [[1, 2]])
for axis in [0, 1]:
    call("polynomial.polynomial.polyder", array((3, 4)), axis=axis, scl=2, layout=False)
    call("polynomial.polynomial.polyint", array((3, 4)), axis=axis, k=1, layout=False)

BASES = ["chebyshev.cheb", "hermite.herm", "hermite_e.herme", "laguerre.lag", "legendre.leg"]
for name in ["polyfit", *(f"polynomial.{basis}fit" for basis in ["polynomial.poly", *BASES])]:
    close = {"tolerance": 1e-9, "layout": False}
    for deg in [0, 1, 3]:
        call(name, x, y[:, 0], deg, **close)
        call(name, x, y, deg, w=weights, full=True, **close)
    call(name, [1, 2, 3], [2, 4, 7], 1, **close)
    call(name, [1, 2], [2, 4], 3, **close)
    call(name, x, y, [1, 3], message=False, **close)
    for bad in [([], [], 1), (x, y[1:], 1), (y, y, 1), (x, y, -1), (x, 3, 1)]:
        call(name, *bad)
    call(name, x, y, 1, w=[1])
for cov in [True, "unscaled"]:
    call("polyfit", x, y, 2, cov=cov, tolerance=1e-9, layout=False)
    call("polyfit", x[:3], y[:3, 0], 2, w=weights[:3], cov=cov, tolerance=1e-7)

for basis in BASES:
    for at in POINTS:
        for c in [[2], [1, 2], array(7), array((4, 2))]:
            call(f"polynomial.{basis}val", at, c)
    for deg in [1, 2, 5, 20, 64, 0, 1.5]:
        call(f"polynomial.{basis}gauss", deg, ulps=1e5, floor=1e-15)
for basis in ["polynomial.poly", *BASES]:
    for deg in [0, 1, 5, -1]:
        call(f"polynomial.{basis}vander", array((2, 3)), deg)
for count in [0, 1, 6]:
    call("polynomial.chebyshev.chebpts1", count, tolerance=1e-15)
    call("polynomial.chebyshev.chebpts2", count, tolerance=1e-15)


def seen(result):
    """A polynomial of either class as its coefficients and its text."""
    if isinstance(result, tuple):
        return tuple(map(seen, result))
    return (result.coef, repr(result), str(result)) if isinstance(result, (np.poly1d, Polynomial)) else result


OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.pow, operator.eq, operator.ne]
for name, kind in [("poly1d", np.poly1d), ("polynomial.Polynomial", Polynomial)]:
    for c in [*SERIES, array(14), [1e-9, -1e12, 1, -1, np.nan], [-1j, 1 - 1j, 0]]:
        case(name, c, lambda: (seen(kind(c)), len(kind(c)), list(kind(c))))
    for c in SERIES:
        p, q = kind(c), kind([1, -2])
        case(name, f"{c} calculus", lambda: seen((p.deriv(), p.deriv(2), p.integ(), p.integ(2, k=[1, 2]))))
        case(name, f"{c} calls", lambda: seen((p(2), p([0.5, 1]), p(q), -p, +p)))
        for function in OPERATORS:
            for label, other in [("q", q), ("2", 2), ("list", [1, 0.5])]:
                case(name, f"{c} {function.__name__} {label}", lambda: seen(function(p, other)), message=False)
            case(name, f"3 {function.__name__} {c}", lambda: seen(function(3, p)), message=False)

p = np.poly1d([1, -3, 2], variable="t")
case("poly1d", "parts", lambda: (p.c, p.coeffs, p.order, p.o, p[0], p[2], p[5], p.variable, str(p), np.asarray(p)))
case("poly1d", "roots", lambda: (np.sort(p.r), np.poly1d([1, 2], r=True).c), tolerance=1e-12)
case("poly1d", "assignment", lambda: (p.__setitem__(4, 7), p.__setitem__(0, 1), seen(p)))
case("poly1d", "in functions", lambda: seen((np.polyder(p), np.polymul(p, [1, 1]), np.polyval(p, 2), np.polyint(p))))
call("poly1d", [[1]])

name = "polynomial.Polynomial"
p = Polynomial([1, 2, 3, 0], domain=[0, 4], symbol="t")
case(name, "mapped", lambda: seen((p, p.convert(), p.deriv(), p.integ(lbnd=1), p.mapparms(), p(1.5), p.linspace(4))))
case(name, "cut", lambda: seen((p.trim(), p.cutdeg(1), p.truncate(9), p.degree(), p.copy(), f"{p:ascii}")))
case(name, "division", lambda: seen((divmod(p, [1, 1]), p // [1, 1], p % [1, 1])))
case(name, "with NumPy on the left", lambda: seen((np.float64(2) * p, np.array([1, 2]) + p)))
case(name, "made", lambda: seen((Polynomial.fromroots([1, 2, 3]), Polynomial.basis(2), Polynomial.identity([0, 1]))))
case(name, "roots", lambda: (Polynomial([-6, 11, -6, 1], [0, 4]).roots(), p.trim().roots()), tolerance=1e-12)
for options in [{}, {"domain": []}, {"domain": [0, 9], "w": weights}]:
    case(name, "fit", lambda: Polynomial.fit(x, y[:, 0], 2, **options).convert().coef, tolerance=1e-9)
case(name, "unlike", lambda: p + Polynomial([1]))
for bad in [([],), ([[1]],), ([1], [1]), ([1], None, None, "2")]:
    call(name, *bad)

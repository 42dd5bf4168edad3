"""The orthogonal bases of numpy.polynomial, as functions and as classes."""

import numpy as np
from cases import array, call, case
from numpy.polynomial import Chebyshev, Polynomial

BASES = {
    "Chebyshev": "chebyshev.cheb",
    "Hermite": "hermite.herm",
    "HermiteE": "hermite_e.herme",
    "Laguerre": "laguerre.lag",
    "Legendre": "legendre.leg",
}
SERIES = [[3], [2, -1], array(3), array(7, seed=1)]
x, y = array(20), array(20, seed=1)

for title, basis in BASES.items():
    prefix = f"polynomial.{basis}"
    # A product of Chebyshev series is made of dot products.
    close = {"tolerance": 1e-13} if title == "Chebyshev" else {}
    for c in SERIES:
        call(f"{prefix}mulx", c)
        call(f"{prefix}pow", c, 3, **close)
        call(f"{prefix}trim", c, 2)
        call(f"{prefix}roots", c, tolerance=1e-10, layout=False)
        call(f"{prefix}fromroots", c, **close)
        for m in [1, 2]:
            call(f"{prefix}der", c, m, 0.3)
            call(f"{prefix}int", c, m, [1], 0.5, 0.3)
        for other in [[4], [1, 3], array(3, seed=2), array(7, seed=3)]:
            call(f"{prefix}add", c, other)
            call(f"{prefix}sub", c, other)
            call(f"{prefix}mul", c, other, **close)
            call(f"{prefix}div", c, other, **close)
    call(f"{prefix}line", 2.0, 3.0)
    call(f"{prefix}der", array((3, 5)), axis=1, layout=False)
    call(f"{prefix}int", array((4, 2)), layout=False)

    name, kind = f"polynomial.{title}", getattr(np.polynomial, title)
    p, q = kind([1, -2, 0.5]), kind(array(5), domain=[0, 3])
    case(name, "text", lambda: (repr(p), str(p), f"{p:ascii}", repr(q), str(q)))
    case(name, "calls", lambda: (p(0.3), q(x), q.deriv().coef, q.integ().coef, kind.basis(4)(x)))
    case(name, "arithmetic", lambda: [r.coef for r in (p + 1, 2 - p, p * p, p**2, p / 2, p // [1, 1], p % [1, 1])])
    case(name, "convert", lambda: (q.convert(kind=Polynomial).coef, kind.cast(Polynomial([1, 2, 3])).coef), **close)
    case(name, "fit", lambda: kind.fit(x, y, 4).coef, tolerance=1e-9)
    case(name, "roots", lambda: (kind.basis(25).roots(), kind.fromroots([1, 2, 4]).roots()), tolerance=1e-11)
    case(name, "unlike", lambda: p + Polynomial([1]))
    case(name, "equality", lambda: (p == kind(p.coef), p == Polynomial(p.coef)))
case("polynomial.Chebyshev", "interpolate", lambda: Chebyshev.interpolate(np.exp, 6, [0, 2]).coef, tolerance=1e-13)
call("polynomial.chebyshev.chebinterpolate", np.cos, 5, tolerance=1e-13)

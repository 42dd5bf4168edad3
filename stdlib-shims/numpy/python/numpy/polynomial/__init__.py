"""Series with their coefficients from the lowest degree up. Each basis has a module of functions and a class."""

from numpy.polynomial import chebyshev, hermite, hermite_e, laguerre, legendre, polynomial
from numpy.polynomial.chebyshev import Chebyshev
from numpy.polynomial.hermite import Hermite
from numpy.polynomial.hermite_e import HermiteE
from numpy.polynomial.laguerre import Laguerre
from numpy.polynomial.legendre import Legendre
from numpy.polynomial.polynomial import Polynomial

__all__ = ["Chebyshev", "Hermite", "HermiteE", "Laguerre", "Legendre", "Polynomial"]
__all__ += ["chebyshev", "hermite", "hermite_e", "laguerre", "legendre", "polynomial"]


def __getattr__(name: str) -> object:
    from numpy._missing import find

    return find(__name__, name)

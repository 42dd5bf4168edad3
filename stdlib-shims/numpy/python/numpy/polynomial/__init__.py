"""Series with their coefficients from the lowest degree up: the class `Polynomial`, and a module for each basis."""

from numpy.polynomial import chebyshev, hermite, hermite_e, laguerre, legendre, polynomial
from numpy.polynomial._class import Polynomial

__all__ = ["Polynomial", "chebyshev", "hermite", "hermite_e", "laguerre", "legendre", "polynomial"]

polynomial.Polynomial = Polynomial  # type: ignore[attr-defined]

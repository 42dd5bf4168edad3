"""Numba port of recursion/adaptive_quadrature.py."""

import importlib.util
from pathlib import Path

from numba import njit

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
setup = plain.setup
digest = plain.digest
chirp = njit(plain.chirp)
simpson = njit(plain.simpson)


@njit
def refine(a, b, fa, fm, fb, whole, tolerance, depth):
    m = (a + b) / 2
    f_left, f_right = chirp((a + m) / 2), chirp((m + b) / 2)
    left = simpson(a, m, fa, f_left, fm)
    right = simpson(m, b, fm, f_right, fb)
    error = left + right - whole
    if depth == 0 or abs(error) <= 15 * tolerance:
        return left + right + error / 15
    return refine(a, m, fa, f_left, fm, left, tolerance / 2, depth - 1) + refine(
        m, b, fm, f_right, fb, right, tolerance / 2, depth - 1
    )


def run(a, b, tolerance):
    fa, fm, fb = chirp(a), chirp((a + b) / 2), chirp(b)
    return refine(a, b, fa, fm, fb, simpson(a, b, fa, fm, fb), tolerance, 30)

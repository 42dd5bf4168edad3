"""Numba port of dependences/gauss_seidel.py."""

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


@njit
def run(u, f, h, sweeps):
    n, m = u.shape
    change = 0.0
    for sweep in range(sweeps):
        change = 0.0
        for i in range(1, n - 1):
            for j in range(1, m - 1):
                value = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - h * h * f[i, j])
                change = max(change, abs(value - u[i, j]))
                u[i, j] = value
        if change < 1e-9:
            break
    return u, change

"""Numba port of arrays/jacobi2d.py."""

import importlib.util
from pathlib import Path

from numba import njit, prange

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
setup = plain.setup
digest = plain.digest


@njit(parallel=True)
def sweep(old, new):
    n = old.shape[0]
    for i in prange(1, n - 1):
        for j in range(1, n - 1):
            new[i, j] = 0.2 * (old[i, j] + old[i, j - 1] + old[i, j + 1] + old[i - 1, j] + old[i + 1, j])


def run(old, new, steps):
    for t in range(steps):
        sweep(old, new)
        old, new = new, old
    return old

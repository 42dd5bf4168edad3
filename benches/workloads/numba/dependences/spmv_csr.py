"""Numba port of dependences/spmv_csr.py."""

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
def spmv(indptr, indices, data, x, y):
    for row in prange(len(indptr) - 1):
        total = 0.0
        for p in range(indptr[row], indptr[row + 1]):
            total += data[p] * x[indices[p]]
        y[row] = total


def run(indptr, indices, data, x, y, iterations):
    for _ in range(iterations):
        spmv(indptr, indices, data, x, y)
        x, y = y, x
    return x

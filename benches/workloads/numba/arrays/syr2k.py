"""Numba port of arrays/syr2k.py."""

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
def run(alpha, beta, A, B, C):
    n, m = A.shape
    for i in prange(n):
        for j in range(i + 1):
            C[i, j] *= beta
        for k in range(m):
            for j in range(i + 1):
                C[i, j] += A[j, k] * alpha * B[i, k] + B[j, k] * alpha * A[i, k]
    return C

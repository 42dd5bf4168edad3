"""Numba port of arrays/hilbert.py."""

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
def run(H):
    rows, cols = H.shape
    for i in prange(rows):
        for j in range(cols):
            H[i, j] = 1.0 / (i + j + 1)
    return H

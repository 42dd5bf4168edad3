"""Numba port of lists/matmul.py."""

import importlib.util
from pathlib import Path

import numpy as np
from numba import njit, prange

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
digest = plain.digest
# The built-in sum() compensates for rounding (Python 3.12 and later); a plain += loop does not.
EXACT = False


def setup(size):
    return tuple(np.array(m) for m in plain.setup(size))


@njit(parallel=True)
def run(a, b):
    columns = b.T.copy()
    out = np.empty((a.shape[0], columns.shape[0]))
    for i in prange(a.shape[0]):
        for j in range(columns.shape[0]):
            total = 0.0
            for k in range(a.shape[1]):
                total += a[i, k] * columns[j, k]
            out[i, j] = total
    return out

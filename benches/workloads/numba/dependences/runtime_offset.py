"""Numba port of dependences/runtime_offset.py."""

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


def shift_rows(a, b, k):
    rows, cols = b.shape
    for i in prange(rows):
        for j in range(cols):
            a[i + k, j] = a[i, j] + 4
            b[i, j] = 0.5 * b[i, j] + a[i + k, j]


shift_parallel = njit(parallel=True)(shift_rows)
shift_serial = njit(shift_rows)


def run(a, b, offsets):
    for k in offsets:
        # The rows are independent only when no row is written by one iteration and read by another.
        if k == 0 or k >= len(b):
            shift_parallel(a, b, k)
        else:
            shift_serial(a, b, k)
    return a, b

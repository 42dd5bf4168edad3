"""Numba port of arrays/vector_add.py."""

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
def vector_add(a, b, c):
    for i in prange(len(a)):
        c[i] = a[i] + b[i]


def run(a, b, c, repeats):
    for _ in range(repeats):
        vector_add(a, b, c)
        a, c = c, a
    return a

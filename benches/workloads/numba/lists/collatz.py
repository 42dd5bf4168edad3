"""Numba port of lists/collatz.py."""

import importlib.util
from pathlib import Path

import numpy as np
from numba import njit, prange

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
setup = plain.setup
digest = plain.digest


@njit("int64(int64)")
def chain_length(n):
    length = 1
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        length += 1
    return length


@njit(parallel=True)
def run(limit):
    # prange has no argmax reduction, so the lengths are stored first.
    lengths = np.zeros(limit, np.int32)
    for start in prange(1, limit):
        lengths[start] = chain_length(start)
    best_start = np.argmax(lengths)
    return best_start, lengths[best_start]

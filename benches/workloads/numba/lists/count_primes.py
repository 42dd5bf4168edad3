"""Numba port of lists/count_primes.py."""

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


@njit("boolean(int64)")
def is_prime(n):
    if n < 2:
        return False
    if n % 2 == 0:
        return n == 2
    d = 3
    while d * d <= n:
        if n % d == 0:
            return False
        d += 2
    return True


@njit(parallel=True)
def run(limit):
    count = 0
    total = 0
    for i in prange(limit):
        n = np.int64(i)
        if is_prime(n):
            count += 1
            total += n
    return count, total

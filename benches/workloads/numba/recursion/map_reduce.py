"""Numba port of recursion/map_reduce.py."""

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


def setup(size):
    return (np.array(plain.setup(size)[0]),)


@njit("int64(int64, int64)")
def gcd(a, b):
    return a if b == 0 else gcd(b, a % b)


@njit
def totient(n):
    count = 0
    for k in range(1, n + 1):
        if gcd(n, k) == 1:
            count += 1
    return count


@njit("int64(int64[::1])")
def sum_totients(numbers):
    if len(numbers) == 0:
        return 0
    return totient(numbers[0]) + sum_totients(numbers[1:])


@njit(parallel=True)
def run(batches):
    totals = np.empty(len(batches), np.int64)
    for b in prange(len(batches)):
        totals[b] = sum_totients(batches[b])
    return totals.sum(), totals

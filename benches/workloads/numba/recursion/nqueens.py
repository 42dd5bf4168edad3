"""Numba port of recursion/nqueens.py."""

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


@njit
def is_safe(queens, row, col):
    for r in range(row):
        c = queens[r]
        if c == col or abs(c - col) == row - r:
            return False
    return True


@njit("int64(int64[::1], int64, int64)")
def count_solutions(queens, row, n):
    if row == n:
        return 1
    total = 0
    for col in range(n):
        if is_safe(queens, row, col):
            queens[row] = col
            total += count_solutions(queens, row + 1, n)
    return total


@njit
def count_from(first, n):
    queens = np.full(n, -1)
    queens[0] = first
    return count_solutions(queens, 1, n)


@njit(parallel=True)
def run(n):
    total = 0
    for first in prange(n):
        total += count_from(first, n)
    return total

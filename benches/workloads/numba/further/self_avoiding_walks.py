"""Numba port of further/self_avoiding_walks.py."""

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

MOVES = plain.MOVES


@njit("UniTuple(int64, 2)(boolean[:, ::1], int64, int64, int64, int64)")
def extend(visited, x, y, remaining, origin):
    if remaining == 0:
        return 1, (x - origin) ** 2 + (y - origin) ** 2
    visited[x, y] = True
    walks = spread = 0
    for dx, dy in MOVES:
        if not visited[x + dx, y + dy]:
            count, r2 = extend(visited, x + dx, y + dy, remaining - 1, origin)
            walks += count
            spread += r2
    visited[x, y] = False
    return walks, spread


@njit
def walks_from(first, n):
    visited = np.zeros((2 * n + 1, 2 * n + 1), np.bool_)
    visited[n, n] = True
    dx, dy = MOVES[first]
    return extend(visited, n + dx, n + dy, n - 1, n)


@njit(parallel=True)
def run(n):
    walks = 0
    spread = 0
    for first in prange(len(MOVES)):
        count, r2 = walks_from(first, n)
        walks += count
        spread += r2
    return walks, spread / walks

"""Numba port of lists/floyd_warshall.py."""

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


@njit(parallel=True)
def run(dist):
    n = len(dist)
    for k in range(n):
        # Row k does not change in round k, because dist[k, k] is zero.
        for i in prange(n):
            for j in range(n):
                if dist[i, k] + dist[k, j] < dist[i, j]:
                    dist[i, j] = dist[i, k] + dist[k, j]
    return dist

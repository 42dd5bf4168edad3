"""Numba port of lists/spectral_norm.py."""

import importlib.util
import math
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
    u, rounds = plain.setup(size)
    return np.array(u), rounds


@njit
def entry(i, j):
    return 1.0 / ((i + j) * (i + j + 1) // 2 + i + 1)


@njit
def row_dot(i, v):
    total = 0.0
    for j in range(len(v)):
        total += entry(i, j) * v[j]
    return total


@njit
def column_dot(j, v):
    total = 0.0
    for i in range(len(v)):
        total += entry(i, j) * v[i]
    return total


@njit(parallel=True)
def gram_times(v):
    n = len(v)
    w = np.empty(n)
    for i in prange(n):
        w[i] = row_dot(i, v)
    out = np.empty(n)
    for j in prange(n):
        out[j] = column_dot(j, w)
    return out


@njit
def run(u, rounds):
    v = u
    for _ in range(rounds):
        v = gram_times(u)
        u = gram_times(v)
    uv = vv = 0.0
    for i in range(len(u)):
        uv += u[i] * v[i]
        vv += v[i] * v[i]
    return math.sqrt(uv / vv), u

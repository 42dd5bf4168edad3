"""Numba port of further/energy_test.py."""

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
    return tuple(np.array(values) for values in plain.setup(size))


@njit
def mean_distance(xs, ys):
    total = 0.0
    for x in xs:
        for y in ys:
            total += abs(x - y)
    return total / (len(xs) * len(ys))


@njit
def energy_distance(xs, ys):
    return 2 * mean_distance(xs, ys) - mean_distance(xs, xs) - mean_distance(ys, ys)


@njit(parallel=True)
def run(control, treated, permutations):
    observed = energy_distance(control, treated)
    pooled = np.concatenate((control, treated))
    n = len(control)
    null = np.empty(len(permutations))
    for k in prange(len(permutations)):
        shuffled = pooled[permutations[k]]
        null[k] = energy_distance(shuffled[:n], shuffled[n:])
    p_value = (1 + np.sum(null >= observed)) / (1 + len(null))
    return observed, p_value, null

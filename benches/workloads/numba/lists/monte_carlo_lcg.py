"""Numba port of lists/monte_carlo_lcg.py."""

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
MULTIPLIER = plain.MULTIPLIER
INCREMENT = plain.INCREMENT
MODULUS = plain.MODULUS


@njit
def next_state(state):
    return (MULTIPLIER * state + INCREMENT) % MODULUS


@njit
def lands_inside(seed, dimensions):
    state = seed * 2654435761 % MODULUS
    state ^= state >> 15
    r2 = 0.0
    for _ in range(dimensions):
        state = next_state(state)
        x = 2.0 * state / MODULUS - 1.0
        r2 += x * x
    return r2 <= 1.0


@njit(parallel=True)
def run(samples, dimensions, seed):
    hits = 0
    for i in prange(samples):
        if lands_inside(seed + np.int64(i), dimensions):
            hits += 1
    return hits, 2**dimensions * hits / samples

"""Numba port of further/ising.py."""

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
    L, temperatures, sweeps = plain.setup(size)
    return L, np.array(temperatures), sweeps


@njit
def xorshift32(x):
    x ^= (x << 13) & 0xFFFFFFFF
    x ^= x >> 17
    x ^= (x << 5) & 0xFFFFFFFF
    return x


@njit
def simulate(L, T, sweeps, seed):
    N = L * L
    spin = np.ones(N, np.int8)
    E = -2 * N
    M = N
    burn_in = sweeps // 5
    sum_E = sum_M = 0
    for sweep in range(sweeps):
        for i in range(L):
            up = (i - 1) % L * L
            down = (i + 1) % L * L
            here = i * L
            for j in range(L):
                nb = spin[up + j] + spin[down + j] + spin[here + (j - 1) % L] + spin[here + (j + 1) % L]
                s = spin[here + j]
                dE = 2 * s * nb
                seed = xorshift32(seed)
                if dE <= 0 or seed / 4294967296.0 < math.exp(-dE / T):
                    spin[here + j] = -s
                    E += dE
                    M -= 2 * s
        if sweep >= burn_in:
            sum_E += E
            sum_M += abs(M)
    samples = (sweeps - burn_in) * N
    return sum_E / samples, sum_M / samples


@njit(parallel=True)
def run(L, temperatures, sweeps):
    energy = np.empty(len(temperatures))
    magnetisation = np.empty(len(temperatures))
    for k in prange(len(temperatures)):
        energy[k], magnetisation[k] = simulate(L, temperatures[k], sweeps, 2463534242 + 7919 * k)
    return energy, magnetisation

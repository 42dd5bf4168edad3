"""Magnetisation and energy of the two-dimensional Ising model across temperatures, by Metropolis sampling."""

import math
import zlib
from array import array

SIZES = {"small": (16, 8, 110), "large": (32, 16, 200)}


def setup(size):
    L, n_temps, sweeps = size
    temperatures = array("d", (1.6 + 1.6 * k / (n_temps - 1) for k in range(n_temps)))
    return L, temperatures, sweeps


def xorshift32(x):
    x ^= (x << 13) & 0xFFFFFFFF
    x ^= x >> 17
    x ^= (x << 5) & 0xFFFFFFFF
    return x


def simulate(L, T, sweeps, seed):
    N = L * L
    spin = array("b", [1]) * N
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


def run(L, temperatures, sweeps):
    energy = array("d", [0.0]) * len(temperatures)
    magnetisation = array("d", [0.0]) * len(temperatures)
    for k, T in enumerate(temperatures):
        energy[k], magnetisation[k] = simulate(L, T, sweeps, 2463534242 + 7919 * k)
    return energy, magnetisation


def digest(result):
    energy, magnetisation = result
    return f"{zlib.crc32(energy.tobytes() + magnetisation.tobytes()):08x}"

"""Transform values and scatter them to new positions given by a permutation."""

import math
import zlib

import numpy as np

SIZES = {"small": (30_011, 12), "large": (2_000_003, 20)}


def setup(size):
    n, rounds = size
    # n is prime, so multiplying by a constant modulo n permutes 0 .. n-1.
    perm = (np.arange(n) * 7919 + 13) % n
    return np.random.default_rng(17).random(n), np.zeros(n), perm, rounds


def scatter(values, out, perm):
    for i in range(len(perm)):
        x = values[i]
        out[perm[i]] = math.sqrt(x * x + 0.01) / (1.0 + 0.1 * x)


def run(values, out, perm, rounds):
    for _ in range(rounds):
        scatter(values, out, perm)
        values, out = out, values
    return values


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

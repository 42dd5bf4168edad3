"""Element-wise sum of two vectors, repeated with the output fed back in."""

import zlib

import numpy as np

SIZES = {"small": (20_000, 50), "large": (4_000_000, 40)}


def setup(size):
    n, repeats = size
    rng = np.random.default_rng(1)
    return rng.random(n), rng.random(n), np.zeros(n), repeats


def vector_add(a, b, c):
    for i in range(len(a)):
        c[i] = a[i] + b[i]


def run(a, b, c, repeats):
    for _ in range(repeats):
        vector_add(a, b, c)
        a, c = c, a
    return a


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

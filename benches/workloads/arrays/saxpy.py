"""Single-precision y = alpha * x + y, applied for a series of alphas."""

import zlib

import numpy as np

SIZES = {"small": (20_000, 40), "large": (8_000_000, 60)}


def setup(size):
    n, repeats = size
    rng = np.random.default_rng(2)
    x = rng.random(n).astype(np.float32)
    y = rng.random(n).astype(np.float32)
    return x, y, repeats


def saxpy(alpha, x, y):
    for i in range(x.shape[0]):
        y[i] = alpha * x[i] + y[i]


def run(x, y, repeats):
    for r in range(repeats):
        saxpy(0.7 / (r + 1), x, y)
    return y


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

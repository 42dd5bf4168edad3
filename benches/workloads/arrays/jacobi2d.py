"""Five-point Jacobi relaxation on a square grid with two buffers."""

import zlib

import numpy as np

SIZES = {"small": (100, 30), "large": (1500, 100)}


def setup(size):
    n, steps = size
    grid = np.random.default_rng(6).random((n, n))
    return grid, grid * 1.0, steps


def run(old, new, steps):
    n = old.shape[0]
    for t in range(steps):
        for i in range(1, n - 1):
            for j in range(1, n - 1):
                new[i, j] = 0.2 * (old[i, j] + old[i, j - 1] + old[i, j + 1] + old[i - 1, j] + old[i + 1, j])
        old, new = new, old
    return old


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

"""In-place Gauss-Seidel sweeps for the Poisson equation, tracking the largest change."""

import zlib

import numpy as np

SIZES = {"small": (100, 20), "large": (1200, 20)}


def setup(size):
    n, sweeps = size
    rng = np.random.default_rng(19)
    return rng.random((n, n)), rng.random((n, n)) - 0.5, 1.0 / (n - 1), sweeps


def run(u, f, h, sweeps):
    n, m = u.shape
    for sweep in range(sweeps):
        change = 0.0
        for i in range(1, n - 1):
            for j in range(1, m - 1):
                value = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - h * h * f[i, j])
                change = max(change, abs(value - u[i, j]))
                u[i, j] = value
        if change < 1e-9:
            break
    return u, change


def digest(result):
    u, change = result
    return f"{zlib.crc32(u.tobytes()):08x}-{float(change)!r}"

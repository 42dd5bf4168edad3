"""Explicit heat equation on a plate, written with array slices."""

import zlib

import numpy as np

SIZES = {"small": (300, 500), "large": (1500, 250)}


def setup(size):
    n, steps = size
    u = np.random.default_rng(26).random((n, n))
    u[0, :] = 1.0
    u[:, -1] = 0.0
    return u, 0.2, steps


def run(u, alpha, steps):
    for _ in range(steps):
        u[1:-1, 1:-1] += alpha * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
    return u


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

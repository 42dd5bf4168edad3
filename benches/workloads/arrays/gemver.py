"""A rank-two matrix update followed by a transposed and a plain matrix-vector product."""

import zlib

import numpy as np

SIZES = {"small": 380, "large": 5000}


def setup(n):
    rng = np.random.default_rng(4)
    A = rng.random((n, n))
    u1, v1, u2, v2, y, z = [rng.random(n) for _ in range(6)]
    return 1.5, 1.2, A, u1, v1, u2, v2, np.zeros(n), np.zeros(n), y, z


def run(alpha, beta, A, u1, v1, u2, v2, w, x, y, z):
    n = len(x)
    for i in range(n):
        for j in range(n):
            A[i, j] = A[i, j] + u1[i] * v1[j] + u2[i] * v2[j]
    for i in range(n):
        for j in range(n):
            x[i] = x[i] + beta * A[j, i] * y[j]
    for i in range(n):
        x[i] = x[i] + z[i]
    for i in range(n):
        for j in range(n):
            w[i] = w[i] + alpha * A[i, j] * x[j]
    return A, x, w


def digest(result):
    return "-".join(f"{zlib.crc32(part.tobytes()):08x}" for part in result)

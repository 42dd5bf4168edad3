"""Symmetric rank-2k update of the lower triangle of a matrix."""

import zlib

import numpy as np

SIZES = {"small": (90, 70), "large": (700, 550)}


def setup(size):
    n, m = size
    rng = np.random.default_rng(5)
    return 1.5, 1.2, rng.random((n, m)), rng.random((n, m)), rng.random((n, n))


def run(alpha, beta, A, B, C):
    n, m = A.shape
    for i in range(n):
        for j in range(i + 1):
            C[i, j] *= beta
        for k in range(m):
            for j in range(i + 1):
                C[i, j] += A[j, k] * alpha * B[i, k] + B[j, k] * alpha * A[i, k]
    return C


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

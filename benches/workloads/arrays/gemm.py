"""General matrix multiply, C = alpha * A B + beta * C, as three nested loops."""

import zlib

import numpy as np

SIZES = {"small": 80, "large": 600}


def setup(n):
    rng = np.random.default_rng(3)
    A = rng.random((n, n + 10))
    B = rng.random((n + 10, n - 10))
    C = rng.random((n, n - 10))
    return 1.5, 1.2, A, B, C


def run(alpha, beta, A, B, C):
    ni, nk = A.shape
    nj = B.shape[1]
    for i in range(ni):
        for j in range(nj):
            C[i, j] *= beta
            for k in range(nk):
                C[i, j] += alpha * A[i, k] * B[k, j]
    return C


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

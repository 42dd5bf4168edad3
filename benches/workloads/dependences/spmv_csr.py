"""Repeated product of a sparse matrix in compressed-row form with a vector."""

import zlib

import numpy as np

SIZES = {"small": (4000, 10), "large": (200_000, 40)}


def setup(size):
    n, iterations = size
    rng = np.random.default_rng(18)
    lengths = (1 + 30 * rng.random(n)).astype(np.int64)
    indptr = np.zeros(n + 1, dtype=np.int64)
    for i in range(n):
        indptr[i + 1] = indptr[i] + lengths[i]
    nnz = int(indptr[n])
    indices = (rng.random(nnz) * n).astype(np.int32)
    data = rng.random(nnz) / 8.0
    return indptr, indices, data, rng.random(n), np.zeros(n), iterations


def spmv(indptr, indices, data, x, y):
    for row in range(len(indptr) - 1):
        total = 0.0
        for p in range(indptr[row], indptr[row + 1]):
            total += data[p] * x[indices[p]]
        y[row] = total


def run(indptr, indices, data, x, y, iterations):
    for _ in range(iterations):
        spmv(indptr, indices, data, x, y)
        x, y = y, x
    return x


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

"""Copy rows forward by an offset that is known only when the function is called."""

import zlib

import numpy as np

SIZES = {"small": (120, 250, 2), "large": (1000, 2000, 12)}


def setup(size):
    rows, cols, repeats = size
    a = np.random.default_rng(15).random((2 * rows, cols))
    return a, np.zeros((rows, cols)), [rows, 0, rows // 2, 16, 1] * repeats


def shift_rows(a, b, k):
    rows, cols = b.shape
    for i in range(rows):
        for j in range(cols):
            a[i + k, j] = a[i, j] + 4
            b[i, j] = 0.5 * b[i, j] + a[i + k, j]


def run(a, b, offsets):
    for k in offsets:
        shift_rows(a, b, k)
    return a, b


def digest(result):
    return "-".join(f"{zlib.crc32(part.tobytes()):08x}" for part in result)

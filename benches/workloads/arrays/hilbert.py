"""Fill in the Hilbert matrix, H[i, j] = 1 / (i + j + 1)."""

import zlib

import numpy as np

SIZES = {"small": 1200, "large": 10_000}


def setup(n):
    # Adding to the zeros makes the memory resident before the work starts.
    return (np.zeros((n, n)) + 1.0,)


def run(H):
    rows, cols = H.shape
    for i in range(rows):
        for j in range(cols):
            H[i, j] = 1.0 / (i + j + 1)
    return H


def digest(result):
    crc = 0
    for i in range(len(result)):
        crc = zlib.crc32(result[i].tobytes(), crc)
    return f"{crc:08x}"

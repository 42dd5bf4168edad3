"""Prints the seconds for one entry of a tiny affine nest, whose buffers swap."""

import time
from typing import Any

import numpy as np

ENTRIES = 200_000


def shift(a: Any, b: Any, k: int, entries: int) -> None:
    rows, columns = a.shape
    for _ in range(entries):
        for i in range(rows - k):
            for j in range(columns):
                b[i + k, j] = a[i, j] + 0.5 * b[i + k, j]
        a, b = b, a


def seconds(entries: int) -> float:
    a, b = np.zeros((3, 2)), np.zeros((3, 2))
    start = time.perf_counter()
    shift(a, b, 1, entries)
    return time.perf_counter() - start


print(min(seconds(ENTRIES) for _ in range(5)) / ENTRIES)

"""A variable that starts as Python's number and becomes NumPy's has the right type at every step."""
import math

import numpy as np


def row_sums(a, start):
    sums = []
    for i in range(a.shape[0]):  # expect: compiled
        total = start
        for j in range(i % a.shape[1]):
            total += a[i, j]
        sums.append(total)
    return sums


def peak(a):
    best, where, seen = 0.0, 0, []
    for i in range(len(a)):  # expect: compiled
        if a[i] > best:
            best, where = a[i], i
        seen.append(max(best, 0.25) / 2 + math.sqrt(best))
    return best, where, seen[:3], seen[-1]


def follow(links, steps):
    at, path = 0, []
    for _ in range(steps):  # expect: compiled
        path.append(at)
        at = links[at]
    return path


grid = np.arange(12_000).reshape(3000, 4) % 23
for dtype in ("int16", "int64", "float32", "float64", "complex128"):
    for start in (0, 0.1):
        print(row_sums(grid.astype(dtype), start)[-4:])
values = (np.arange(5000) * 37 % 1001 - 100) / 1000
print(peak(values), peak(values.astype(np.float32)), peak(-np.abs(values)))
path = follow((np.arange(1, 51) * 7 % 50).astype(np.int32), 4000)
print(path[:2], path[-1], sum(values), sum(values, 0.5), min(values), sum(x * x for x in values))

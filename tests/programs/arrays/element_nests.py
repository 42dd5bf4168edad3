"""Nests over elements are parallel, with lanes, whatever the layout; those that carry a value are not."""
from zlib import crc32

import numpy as np


def product(a, b, c):
    for i in range(c.shape[0]):  # expect: threads parallel
        for j in range(c.shape[1]):
            for k in range(b.shape[0]):
                c[i, j] += a[i, k] * b[k, j]


def scale(x, y):
    for i in range(len(x)):  # expect: threads parallel lanes
        y[i] = 0.3 * x[i] + y[i]


def scatter_in_rows(a, order):
    for i in range(len(a)):  # expect: threads parallel
        for j in range(len(order)):
            a[i, order[j]] += j


def relax(u):
    for i in range(1, len(u) - 1):  # expect: sequential
        for j in range(1, u.shape[1] - 1):
            u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


def shift_rows(a, b):
    for i in range(len(a)):
        for j in range(a.shape[1]):
            a[i, j] = b[i, j] + 1


def store(a, values):
    for i in range(len(values)):  # expect: compiled
        a[i] = values[i]


rng = np.random.default_rng(6)
for dtype, order in (("float64", "C"), ("float32", "F"), ("int32", "C")):
    a, b, c = (np.array(rng.random((40, 40)) * 99, dtype=dtype, order=order) for _ in range(3))
    product(a, b[::-1], c)
    scatter_in_rows(a, rng.integers(0, 40, 60))
    relax(b)
    print([crc32(it.tobytes()) for it in (a, b, c)])
x, y = rng.random((2, 5000)).astype(np.float32).copy()
scale(x, y.copy())
for shift in (1, 5, 15, 16, 17):
    wide = rng.random((30, 80))
    shift_rows(wide[:, shift:], wide[:, :-shift])
    shift_rows(wide[:, :-shift], wide[:, shift:])
    print(crc32(wide.tobytes()))
for dtype in ("bool", "int8", "uint8", "float32", "complex64"):
    for last in (2.9, -1, 300, float("nan"), np.int64(300), np.float32(-1.5), 1j):
        target = np.zeros(2000, dtype)
        try:
            with np.errstate(all="ignore"):
                store(target, [1] * 1999 + [last])
        except (OverflowError, ValueError, TypeError) as e:
            print(type(e).__name__, end=" ")
        print(target[-1:].tobytes().hex(), end=" ")
    print()
frozen = np.zeros(2000)
frozen.flags.writeable = False
try:
    store(frozen, [1.0] * 2000)
except ValueError as e:
    print(e)

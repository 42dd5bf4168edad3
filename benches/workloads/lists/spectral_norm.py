"""Largest singular value of an implicitly defined matrix, by power iteration."""

import math
import zlib
from array import array

SIZES = {"small": 180, "large": 2200}


def setup(n):
    return [1.0] * n, 10


def entry(i, j):
    return 1.0 / ((i + j) * (i + j + 1) // 2 + i + 1)


def row_dot(i, v):
    total = 0.0
    for j, x in enumerate(v):
        total += entry(i, j) * x
    return total


def column_dot(j, v):
    total = 0.0
    for i, x in enumerate(v):
        total += entry(i, j) * x
    return total


def gram_times(v):
    w = [row_dot(i, v) for i in range(len(v))]
    return [column_dot(j, w) for j in range(len(w))]


def run(u, rounds):
    for _ in range(rounds):
        v = gram_times(u)
        u = gram_times(v)
    uv = vv = 0.0
    for a, b in zip(u, v):
        uv += a * b
        vv += b * b
    return math.sqrt(uv / vv), u


def digest(result):
    norm, u = result
    return f"{norm!r}-{zlib.crc32(array('d', u).tobytes()):08x}"

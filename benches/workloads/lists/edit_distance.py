"""Levenshtein distance between two DNA strings, filling the whole table."""

import random
import zlib
from array import array

SIZES = {"small": 1000, "large": 6000}


def setup(n):
    rng = random.Random(14)
    a = "".join("ACGT"[int(rng.random() * 4)] for _ in range(n))
    b = "".join(ch if rng.random() < 0.7 else "ACGT"[int(rng.random() * 4)] for ch in a if rng.random() < 0.95)
    return a, b


def run(a, b):
    table = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i in range(len(a) + 1):
        table[i][0] = i
    for j in range(len(b) + 1):
        table[0][j] = j
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            cost = 0 if a[i - 1] == b[j - 1] else 1
            table[i][j] = min(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + cost)
    return table[-1][-1], table[-1]


def digest(result):
    distance, last_row = result
    return f"{distance}-{zlib.crc32(array('q', last_row).tobytes()):08x}"

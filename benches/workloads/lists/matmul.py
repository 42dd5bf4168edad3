"""Product of two matrices held as lists of lists, using zip and sum."""

import zlib
from array import array

SIZES = {"small": 150, "large": 600}


def setup(n):
    a = [[(i * 37 + j * 11) % 101 / 101 - 0.5 for j in range(n)] for i in range(n)]
    b = [[(i * 13 + j * 29) % 103 / 103 - 0.5 for j in range(n)] for i in range(n)]
    return a, b


def run(a, b):
    columns = list(zip(*b))
    return [[sum(x * y for x, y in zip(row, col)) for col in columns] for row in a]


def digest(result):
    crc = 0
    for row in result:
        crc = zlib.crc32(array("d", row).tobytes(), crc)
    return f"{crc:08x}"

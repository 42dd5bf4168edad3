"""Lists of lists, narrow elements and partly written outputs reach the device and come back whole."""

import zlib
from array import array

import numpy as np

ROWS, COLUMNS = 12, 13


def relax(old, new):
    for _ in range(5):
        for i in range(1, ROWS - 1):  # expect: gpu
            for j in range(1, COLUMNS - 1):
                new[i][j] = (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]) / 4
        # One row, which is also among the others.
        edge = new[1]
        for j in range(COLUMNS):  # expect: gpu
            edge[j] += 1.0
        old, new = new, old
        old[2], old[3] = old[3], old[2]
    return old


grid = [[float(i * j % 7) for j in range(COLUMNS)] for i in range(ROWS)]
print(zlib.crc32(repr(relax(grid, [row[:] for row in grid])).encode()))


def narrow(text, shorts, rows):
    for i in range(3, len(text) - 2):  # expect: gpu
        text[i] = (i * 7) % 251
    for i in range(1, len(shorts), 3):  # expect: gpu
        shorts[i] = text[i] - 300
    for i in range(len(rows)):  # expect: gpu
        rows[i][i % 3] = text[i + 5]


text, shorts = bytearray(b"x" * 5003), array("h", [9] * 4001)
rows = [bytearray(b"abc" + b"d" * (i % 4)) for i in range(50)]
narrow(text, shorts, rows)
print(zlib.crc32(text), zlib.crc32(shorts), zlib.crc32(b"".join(rows)))


def partly(a, b, c, d, e):
    for i in range(1, 39):  # expect: gpu
        for j in range(1, 39):
            a[i, j] = i - j
    for i in range(40):  # expect: gpu
        for j in range(i):
            b[i, j] = i + j
    for i in range(1600):  # expect: gpu
        if i % 5:
            c[i] = i
    for i in range(39, -1, -1):  # expect: gpu
        for j in range(40):
            d[j, i] = i * 100 + j
    for i in range(800):  # expect: gpu
        e[i + i] = i


outputs = [np.full(shape, 0.5) for shape in [(40, 40), (40, 40), 1600, (40, 40), 1600]]
partly(*outputs)
print([zlib.crc32(output.tobytes()) for output in outputs])


def gathered(values):
    total, count = 0.0, 0
    for _ in range(3):
        for i in range(len(values)):  # expect: gpu
            values[i] = values[i] * 1.5 + 0.1
            total += values[i]
            count += values[i] > 900
        kept = [value * 2 for value in values if value < 5]
    return total, count, kept


print(gathered([i / 3 for i in range(3000)]))

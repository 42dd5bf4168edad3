"""Nests whose columns are independent, beside near twins whose columns are not."""

import math
import zlib

import numpy as np


def show(*arrays):
    print(*(zlib.crc32(np.array(array).tobytes()) for array in arrays))


def ensemble(x, v, steps):
    force = j = None
    for _ in range(steps):  # expect: sequential
        for j in range(len(x)):
            force = x[j] / math.sqrt(1.0 + x[j] * x[j])
            v[j] -= 0.01 * force
            x[j] += 0.01 * v[j]
    return force, j


for n in [0, 1, 15, 33, 100, 257]:
    for x, v in [(np.linspace(0, 1, n), np.zeros(n)), ([j / 7 for j in range(n)], [0.0] * n)]:
        print(ensemble(x, v, 60))
        show(x, v)


def downward(a, first, last, shift):
    for i in range(1, len(a)):
        for j in range(first, last):
            a[i, j] = (a[i - 1, j + shift] * 3 + i * j) % 1009


def backward_by_three(a, first, last, shift):
    for i in range(1, len(a)):
        for j in range(last - 1, first, -3):
            a[i, j] = (a[i - 1, j + shift] * 3 + i * j) % 1009


for sweep in [downward, backward_by_three]:
    for arguments in [(0, 300, 0), (7, 280, 0), (0, 300, -300), (3, 297, 3), (3, 297, -1)]:
        a = np.arange(40 * 300).reshape(40, 300)
        sweep(a, *arguments)
        show(a)


def along_and_down(a, back):
    for i in range(1, len(a)):
        for j in range(40, a.shape[1]):
            a[i, j] = (a[i - 1, j] + a[i, j - back]) % 1009


for back in [0, 1, 40]:
    a = np.arange(40 * 200).reshape(40, 200)
    along_and_down(a, back)
    show(a)


def rows_of_a_list(rows, width):
    for i in range(1, len(rows)):
        for j in range(width):
            rows[i][j] += rows[i - 1][j] % 11


rows = [[i * j for j in range(90)] for i in range(40)]
for table in [rows, rows[:20] * 2]:
    rows_of_a_list(table, 90)
    show(table)


def with_a_pivot(x, steps):
    for _ in range(steps):
        pivot = x[70]
        for j in range(len(x)):
            x[j] = 0.5 * x[j] + 0.25 * pivot


def last_above(x, steps):
    found = -1
    for _ in range(steps):
        for j in range(len(x)):
            x[j] = (x[j] * 5 + 1) % 1024
            if x[j] > 1020:
                found = j
    return found


x = np.linspace(0, 1, 100)
with_a_pivot(x, 30)
show(x)
print(last_above(list(range(100)), 20), last_above(list(range(100)), 27))


def counting_down(fuel, out, steps):
    for t in range(steps):
        for j in range(len(fuel)):
            fuel[j] -= 1
            out[j] += t // fuel[j]


# An error in any part leaves all of them as a loop in order would.
for column in [0, 49, 99]:
    fuel, out = [1000] * 100, [0] * 100
    fuel[column] = 37
    try:
        counting_down(fuel, out, 60)
    except ZeroDivisionError:
        show(fuel, out)


def doubling(x, steps):
    for _ in range(steps):
        for j in range(len(x)):
            x[j] *= 2


x = [1] * 99 + [2**30]
doubling(x, 50)
print(x[0], x[-1])


def sharing_a_nan(rows, infinity):
    for i in range(1, len(rows)):
        nan = infinity * i - infinity
        for j in range(100):
            rows[i][j] = nan if rows[i - 1][j] != 0.0 else 0.0


rows = [[1.0] * 100 for _ in range(30)]
sharing_a_nan(rows, math.inf)
print({row.count(row[0]) for row in rows})

"""Inner loops become threads too, and threads take tiles, without a change in any element or variable."""

import zlib

import numpy as np


def grid(*shape):
    return (np.arange(np.prod(shape)) * 0.37 % 1.9).reshape(shape)


def show(name, array, *variables):
    print(name, f"{zlib.crc32(array.tobytes()):08x}", *variables)


def product(a, b, c):
    i = j = k = None
    for i in range(a.shape[0]):  # expect: gpu
        for k in range(a.shape[1]):
            for j in range(b.shape[1]):
                c[i, j] += a[i, k] * b[k, j]
    show("product", c, i, j, k)


def lower_triangle(a, c):
    count, total, i, j = 0, 0.0, 0, 0
    for i in range(len(a)):  # expect: gpu
        for j in range(i + 1):
            total = 0.0
            for k in range(a.shape[1]):
                total += a[i, k] * a[j, k]
            c[i, j] = total
            count += j
    show("lower triangle", c, count, total, i, j)


def upper_triangle(c):
    i = j = large = -1
    for i in range(len(c)):  # expect: gpu
        for j in range(len(c) - 1, i, -2):
            c[i, j] *= j
            if c[i, j] > 100:
                large = j
    show("upper triangle", c, i, j, large)


def uneven(c):
    """The ends of the outer loop say nothing of the longest inner one."""
    for i in range(len(c)):
        for j in range(1 + i % 8):
            c[i, j] += i
    show("uneven", c)


def running_along_rows(c, offset):
    for i in range(len(c)):  # expect: gpu
        for j in range(20):
            c[i, j + offset] = c[i, j] * 0.5 + 1
    show("running along rows", c)


def scaled_by_an_element(c, first):
    """Each thread of a row loads it, so none may overwrite it."""
    for i in range(len(c)):  # expect: gpu
        scale = c[i, 0] + 1
        for j in range(first, c.shape[1]):
            c[i, j] /= scale
    show("scaled by an element", c)


def assigned_around(c):
    """Only one thread of the last row assigns `mark`, and not the last."""
    mark = before = now = 0
    for i in range(len(c)):  # expect: gpu
        mark = -1
        for j in range(c.shape[1]):
            c[i, j] += 1
            if j == 5:
                mark = i
    for i in range(len(c)):  # expect: gpu
        now = -1
        for j in range(c.shape[1]):
            before, now = now, j
            c[i, j] += 1
    show("assigned around", c, mark, before, now)


def transposed(a, out):
    for i in range(a.shape[1]):  # expect: gpu
        for j in range(a.shape[0]):
            for k in range(3):
                out[k, j, i] = a[j, i] * k
    show("transposed", out)


def leaving_early(c):
    for i in range(len(c)):  # expect: gpu
        c[i, 0] = first_pair(i)
    show("leaving early", c)


def first_pair(n):
    for a in range(1, 12):
        b = a
        while True:
            b += 1
            if a * b == n:
                return a * 100 + b
            if b > 9 or (a + b) % 7 == 0 and n % 2:
                break
        else:
            return -1
        if a > n % 13:
            break
    return a


product(grid(67, 9), grid(9, 131), grid(67, 131))
product(grid(9, 0), grid(0, 131), grid(9, 131))
lower_triangle(grid(101, 7), grid(101, 101))
upper_triangle(grid(70, 70))
uneven(grid(41, 8))
for offset in (0, 20, 19, 1):
    running_along_rows(grid(30, 40), offset)
for first in (1, 0):
    scaled_by_an_element(grid(9, 300), first)
assigned_around(grid(20, 30))
transposed(grid(23, 37), grid(3, 23, 37))
leaving_early(grid(90, 1))

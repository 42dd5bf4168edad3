"""Sweeps that fail after many have run leave what they would have in order, whatever was written in between."""
import warnings
import zlib

import numpy as np


def scale(source, target, first, last):
    for i in range(first, last):
        target[i] = source[i] * 1e10 + target[i]


def shift(a, k):
    for i in range(a.shape[0] - k):
        for j in range(a.shape[1]):
            a[i + k, j] = a[i, j] * 1e10


def plain(a, b):
    for _ in range(40):
        scale(a, b, 0, len(a))
        a, b = b, a


def with_a_store(a, b):
    for step in range(40):
        scale(a, b, 0, len(a))
        if step % 7 == 0:
            b[step] = -1.0
        a, b = b, a


def with_a_short_loop(a, b):
    for step in range(80):
        scale(a, b, step, step + 1 if step % 5 == 0 else len(a))
        a, b = b, a


def with_a_changing_source(a, b):
    for step in range(40):
        scale(a, b, 0, len(a))
        for i in range(len(a) if step % 4 == 0 else 0):
            a[i] = a[i - 1] * 0.0 + a[i] * 1e35


def with_a_store_before_the_test(a, b):
    for _ in range(40):
        i = 0
        while True:
            b[i] = a[i] * 1e10 + b[i]
            if i >= len(a) - 1:
                break
            i += 1
        a, b = b, a


def with_a_whole_array(a, b):
    for step in range(40):
        scale(a, b, 0, len(a))
        if step % 9 == 0:
            b[::2] *= -0.5
        a, b = b, a


def past_the_end(a, b):
    for step in range(40):
        scale(a, b, 0, len(a) - 11 + step)


def rows(a, _):
    grid = a.reshape(60, 50)
    for k in (30, 0, 20) * 30:
        shift(grid, k)


warnings.simplefilter("error")
for sweeps in (
    plain,
    with_a_store,
    with_a_short_loop,
    with_a_changing_source,
    with_a_store_before_the_test,
    with_a_whole_array,
    past_the_end,
    rows,
):
    a, b = np.arange(3000) % 97 + 1.0, np.zeros(3000)
    a[1700] = 1e25
    try:
        sweeps(a, b)
    except (RuntimeWarning, IndexError) as error:
        print(sweeps.__name__, type(error).__name__, zlib.crc32(a.tobytes()), zlib.crc32(b.tobytes()))

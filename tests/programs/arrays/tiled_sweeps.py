"""Sweeps of long vectors, which are cut into parts that stay in cache."""

import warnings
import zlib

import numpy as np


def relax(x, y, rounds):
    for r in range(rounds):
        for i in range(len(x)):
            y[i] = y[i] * 0.5 + x[i] * r


def report(x, y, rounds):
    try:
        relax(x, y, rounds)
    except RuntimeWarning as warning:
        print(warning)
    print(zlib.crc32(y.tobytes()))


warnings.simplefilter("error")
x = np.arange(150_001) / 7
report(x, np.ones(len(x)), 7)
x[100_000] = 4e307
report(x, np.ones(len(x)), 7)

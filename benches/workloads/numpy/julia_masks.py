"""Escape times of a Julia set, iterating the whole grid with masks."""

import zlib

import numpy as np

SIZES = {"small": (480, 120), "large": (1400, 220)}


def setup(size):
    n, iterations = size
    axis = np.arange(n) / n * 3.0 - 1.5
    return axis, -0.8, 0.156, iterations


def run(axis, cr, ci, iterations):
    x, y = np.meshgrid(axis, axis * 0.7)
    counts = np.zeros(x.shape, dtype=np.int32)
    for _ in range(iterations):
        xx, yy = x * x, y * y
        active = xx + yy <= 4.0
        if not active.any():
            break
        counts += active
        y = np.where(active, 2.0 * x * y + ci, y)
        x = np.where(active, xx - yy + cr, x)
    return counts, x, y


def digest(result):
    return "-".join(f"{zlib.crc32(part.tobytes()):08x}" for part in result)

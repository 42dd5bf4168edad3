"""Escape-time counts of the Mandelbrot set on a rectangular grid."""

import zlib

import numpy as np

SIZES = {"small": (160, 240, 100), "large": (900, 1350, 250)}


def setup(size):
    height, width, max_iter = size
    return -2.1, 0.9, -1.0, 1.0, max_iter, np.zeros((height, width), dtype=np.int32)


def run(xmin, xmax, ymin, ymax, max_iter, counts):
    height, width = counts.shape
    for row in range(height):
        ci = ymin + (ymax - ymin) * row / height
        for col in range(width):
            cr = xmin + (xmax - xmin) * col / width
            zr = zi = 0.0
            n = 0
            while n < max_iter and zr * zr + zi * zi <= 4.0:
                zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
                n += 1
            counts[row, col] = n
    return counts


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

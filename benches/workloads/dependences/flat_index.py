"""Diffusion and transposition of a grid stored in a one-dimensional array."""

import zlib

import numpy as np

SIZES = {"small": (90, 130, 24), "large": (1100, 1500, 24)}


def setup(size):
    rows, cols, steps = size
    return np.random.default_rng(16).random(rows * cols), np.zeros(rows * cols), rows, cols, steps


def blur_rows(src, dst, rows, cols):
    for i in range(rows):
        dst[i * cols] = src[i * cols]
        for j in range(1, cols - 1):
            idx = i * cols + j
            dst[idx] = 0.25 * src[idx - 1] + 0.5 * src[idx] + 0.25 * src[idx + 1]
        dst[i * cols + cols - 1] = src[i * cols + cols - 1]


def transpose(src, dst, rows, cols):
    for i in range(rows):
        for j in range(cols):
            dst[j * rows + i] = src[i * cols + j]


def run(grid, scratch, rows, cols, steps):
    for _ in range(steps):
        blur_rows(grid, scratch, rows, cols)
        transpose(scratch, grid, rows, cols)
        rows, cols = cols, rows
    return grid


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

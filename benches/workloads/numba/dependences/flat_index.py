"""Numba port of dependences/flat_index.py."""

import importlib.util
from pathlib import Path

from numba import njit, prange

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
setup = plain.setup
digest = plain.digest


@njit(parallel=True)
def blur_rows(src, dst, rows, cols):
    for i in prange(rows):
        dst[i * cols] = src[i * cols]
        for j in range(1, cols - 1):
            idx = i * cols + j
            dst[idx] = 0.25 * src[idx - 1] + 0.5 * src[idx] + 0.25 * src[idx + 1]
        dst[i * cols + cols - 1] = src[i * cols + cols - 1]


@njit(parallel=True)
def transpose(src, dst, rows, cols):
    for i in prange(rows):
        for j in range(cols):
            dst[j * rows + i] = src[i * cols + j]


def run(grid, scratch, rows, cols, steps):
    for _ in range(steps):
        blur_rows(grid, scratch, rows, cols)
        transpose(scratch, grid, rows, cols)
        rows, cols = cols, rows
    return grid

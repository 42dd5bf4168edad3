"""Numba port of further/median_filter.py."""

import importlib.util
from pathlib import Path

import numpy as np
from numba import njit, prange

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
digest = plain.digest


def setup(size):
    image, max_radius = plain.setup(size)
    return np.array(image), max_radius


@njit
def filter_pixel(image, x, y, max_radius, values):
    height, width = image.shape
    median = 0
    for radius in range(1, max_radius + 1):
        # Insertion keeps the window sorted without the allocation in Numba's sort.
        count = 0
        for j in range(max(0, y - radius), min(height, y + radius + 1)):
            for i in range(max(0, x - radius), min(width, x + radius + 1)):
                value = image[j, i]
                k = count
                while k > 0 and values[k - 1] > value:
                    values[k] = values[k - 1]
                    k -= 1
                values[k] = value
                count += 1
        lowest, median, highest = values[0], values[count // 2], values[count - 1]
        if lowest < median < highest:
            return image[y, x] if lowest < image[y, x] < highest else median
    return median


@njit(parallel=True)
def run(image, max_radius):
    height, width = image.shape
    output = np.empty_like(image)
    for y in prange(height):
        values = np.empty((2 * max_radius + 1) ** 2, image.dtype)
        for x in range(width):
            output[y, x] = filter_pixel(image, x, np.int64(y), max_radius, values)
    return output

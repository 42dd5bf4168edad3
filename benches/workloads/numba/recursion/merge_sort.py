"""Numba port of recursion/merge_sort.py."""

import importlib.util
from pathlib import Path

import numpy as np
from numba import njit

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
digest = plain.digest


def setup(size):
    return (np.array(plain.setup(size)[0]),)


@njit
def merge(left, right):
    merged = np.empty(len(left) + len(right))
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged[i + j] = left[i]
            i += 1
        else:
            merged[i + j] = right[j]
            j += 1
    while i < len(left):
        merged[i + j] = left[i]
        i += 1
    while j < len(right):
        merged[i + j] = right[j]
        j += 1
    return merged


@njit("float64[::1](float64[::1])")
def merge_sort(items):
    if len(items) <= 1:
        return items
    middle = len(items) // 2
    return merge(merge_sort(items[:middle]), merge_sort(items[middle:]))


def run(items):
    return merge_sort(items)

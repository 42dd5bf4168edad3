"""Numba port of lists/kmeans.py."""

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
    points, centres, iterations = plain.setup(size)
    return np.array(points), np.array(centres), iterations


@njit
def closest(points, i, centres):
    best, best_distance = -1, np.inf
    for c in range(centres.shape[0]):
        total = 0.0
        for d in range(centres.shape[1]):
            total += (points[i, d] - centres[c, d]) ** 2
        if total < best_distance:
            best, best_distance = c, total
    return best


@njit(parallel=True)
def assign(points, centres, labels):
    for i in prange(len(points)):
        labels[i] = closest(points, i, centres)


@njit
def run(points, centres, iterations):
    k, dim = centres.shape
    labels = np.empty(len(points), np.int64)
    for _ in range(iterations):
        assign(points, centres, labels)
        sums = np.zeros((k, dim))
        counts = np.zeros(k, np.int64)
        for i in range(len(points)):
            label = labels[i]
            counts[label] += 1
            for d in range(dim):
                sums[label, d] += points[i, d]
        for c in range(k):
            if counts[c]:
                for d in range(dim):
                    centres[c, d] = sums[c, d] / counts[c]
    return centres, labels

"""Numba port of lists/histogram.py."""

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
    samples, low, high, bin_counts = plain.setup(size)
    return np.array(samples), low, high, np.array(bin_counts)


@njit
def histogram(samples, low, high, bins, counts):
    width = (high - low) / bins
    for x in samples:
        if low <= x < high:
            counts[min(int((x - low) / width), bins - 1)] += 1


@njit(parallel=True)
def histograms(samples, low, high, bin_counts):
    table = np.zeros((len(bin_counts), bin_counts.max()), np.int64)
    for r in prange(len(bin_counts)):
        histogram(samples, low, high, bin_counts[r], table[r])
    return table


def run(samples, low, high, bin_counts):
    table = histograms(samples, low, high, bin_counts)
    return [row[:bins] for row, bins in zip(table, bin_counts)]

"""Numba port of further/knapsack.py."""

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
    weights, values, capacity = plain.setup(size)
    return np.array(weights), np.array(values), capacity


@njit(parallel=True)
def run(weights, values, capacity):
    n = len(weights)
    dp = np.empty((n + 1, capacity + 1), np.int64)
    dp[0] = 0
    for i in range(1, n + 1):
        weight, value = weights[i - 1], values[i - 1]
        for w in prange(capacity + 1):
            if weight <= w:
                dp[i, w] = max(dp[i - 1, w], dp[i - 1, w - weight] + value)
            else:
                dp[i, w] = dp[i - 1, w]

    chosen = np.empty(n, np.int64)
    count = 0
    i, room = n, capacity
    while i > 0:
        if dp[i, room] != dp[i - 1, room]:
            chosen[count] = i - 1
            count += 1
            room -= weights[i - 1]
        i -= 1
    return dp[n, capacity], chosen[:count][::-1]

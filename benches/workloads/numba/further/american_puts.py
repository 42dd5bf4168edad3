"""Numba port of further/american_puts.py."""

import importlib.util
import math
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
    spot, rate, chain, steps = plain.setup(size)
    return spot, rate, np.array(chain), steps


@njit
def american_put(spot, strike, rate, vol, expiry, steps):
    dt = expiry / steps
    up = math.exp(vol * math.sqrt(dt))
    down = 1 / up
    p = (math.exp(rate * dt) - down) / (up - down)
    discount = math.exp(-rate * dt)

    prices = np.empty(steps + 1)
    values = np.empty(steps + 1)
    for j in range(steps + 1):
        prices[j] = spot * up ** float(2 * j - steps)
        values[j] = max(strike - prices[j], 0.0)
    for i in range(steps - 1, -1, -1):
        for j in range(i + 1):
            prices[j] *= up
            hold = discount * (p * values[j + 1] + (1 - p) * values[j])
            values[j] = max(hold, strike - prices[j])
    return values[0]


@njit(parallel=True)
def run(spot, rate, chain, steps):
    result = np.empty(len(chain))
    for k in prange(len(chain)):
        result[k] = american_put(spot, chain[k, 0], rate, chain[k, 2], chain[k, 1], steps)
    return result

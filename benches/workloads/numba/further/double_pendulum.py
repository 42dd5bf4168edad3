"""Numba port of further/double_pendulum.py."""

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

G = plain.G


def setup(size):
    angles, dt, max_steps = plain.setup(size)
    return np.array(angles), dt, max_steps


@njit
def derivatives(state):
    th1, th2, w1, w2 = state
    s, c = math.sin(th1 - th2), math.cos(th1 - th2)
    f1 = -w2 * w2 * s - 2 * G * math.sin(th1)
    f2 = w1 * w1 * s - G * math.sin(th2)
    det = 2 - c * c
    return w1, w2, (f1 - c * f2) / det, (2 * f2 - c * f1) / det


@njit
def add_scaled(y, h, k):
    return y[0] + h * k[0], y[1] + h * k[1], y[2] + h * k[2], y[3] + h * k[3]


@njit
def rk4_step(y, h):
    k1 = derivatives(y)
    k2 = derivatives(add_scaled(y, 0.5 * h, k1))
    k3 = derivatives(add_scaled(y, 0.5 * h, k2))
    k4 = derivatives(add_scaled(y, h, k3))
    slope = add_scaled(add_scaled(add_scaled(k1, 2.0, k2), 2.0, k3), 1.0, k4)
    return add_scaled(y, h / 6, slope)


@njit
def steps_to_flip(th1, th2, dt, max_steps):
    state = (th1, th2, 0.0, 0.0)
    steps = 0
    while steps < max_steps and abs(state[0]) <= math.pi and abs(state[1]) <= math.pi:
        state = rk4_step(state, dt)
        steps += 1
    return steps


@njit(parallel=True)
def run(angles, dt, max_steps):
    n = len(angles)
    result = np.empty((n, n), np.int64)
    for i in prange(n):
        for j in range(n):
            result[i, j] = steps_to_flip(angles[i], angles[j], dt, max_steps)
    return result

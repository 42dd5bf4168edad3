"""Numba port of lists/nbody.py."""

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
SOFTENING = plain.SOFTENING


def setup(size):
    pos, vel, mass, dt, steps = plain.setup(size)
    return np.array(pos), np.array(vel), np.array(mass), dt, steps


@njit(parallel=True)
def accelerations(pos, mass):
    n = len(pos)
    acc = np.empty((n, 3))
    for i in prange(n):
        xi, yi, zi = pos[i, 0], pos[i, 1], pos[i, 2]
        ax = ay = az = 0.0
        for j in range(n):
            if i == j:
                continue
            dx, dy, dz = pos[j, 0] - xi, pos[j, 1] - yi, pos[j, 2] - zi
            r2 = dx * dx + dy * dy + dz * dz + SOFTENING
            pull = mass[j] / (r2 * math.sqrt(r2))
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        acc[i, 0], acc[i, 1], acc[i, 2] = ax, ay, az
    return acc


@njit
def run(pos, vel, mass, dt, steps):
    for _ in range(steps):
        acc = accelerations(pos, mass)
        for i in range(len(pos)):
            for k in range(3):
                vel[i, k] += acc[i, k] * dt
                pos[i, k] += vel[i, k] * dt
    return pos, vel

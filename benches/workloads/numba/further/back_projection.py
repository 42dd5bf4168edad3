"""Numba port of further/back_projection.py."""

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
setup = plain.setup
digest = plain.digest


@njit(parallel=True)
def ramp_filter(sinogram):
    """Convolve each projection with the Ram-Lak kernel."""
    n_angles, n_det = sinogram.shape
    filtered = np.zeros((n_angles, n_det))
    for a in prange(n_angles):
        for i in range(n_det):
            acc = 0.25 * sinogram[a, i]
            # The kernel vanishes at the other even offsets.
            for k in range((i + 1) % 2, n_det, 2):
                acc -= sinogram[a, k] / (math.pi * math.pi * (i - k) ** 2)
            filtered[a, i] = acc
    return filtered


@njit(parallel=True)
def back_project(filtered, theta):
    n_angles, n = filtered.shape
    centre = (n - 1) / 2
    image = np.zeros((n, n))
    for a in range(n_angles):
        c = math.cos(theta[a])
        s = math.sin(theta[a])
        for row in prange(n):
            for col in range(n):
                t = (col - centre) * c + (row - centre) * s + centre
                k = int(math.floor(t))
                if 0 <= k < n - 1:
                    w = t - k
                    image[row, col] += ((1 - w) * filtered[a, k] + w * filtered[a, k + 1]) * math.pi / n_angles
    return image


@njit
def run(sinogram, theta):
    return back_project(ramp_filter(sinogram), theta)

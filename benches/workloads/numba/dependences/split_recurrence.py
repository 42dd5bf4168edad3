"""Numba port of dependences/split_recurrence.py."""

import importlib.util
import math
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
def run(signal, weight, eccentricity, smooth, radius):
    # The loop is split by hand: the recurrence first, then the independent part.
    for i in range(1, len(signal)):
        smooth[i] = (1.0 - weight) * smooth[i - 1] + weight * signal[i]
    for i in prange(1, len(signal)):
        mean_anomaly = smooth[i]
        E = mean_anomaly
        for _ in range(8):
            E = E - (E - eccentricity * math.sin(E) - mean_anomaly) / (1.0 - eccentricity * math.cos(E))
        radius[i] = 1.0 - eccentricity * math.cos(E)
    return smooth, radius

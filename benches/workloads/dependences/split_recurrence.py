"""Smooth a signal with a running average and solve Kepler's equation at every sample."""

import math
import zlib

import numpy as np

SIZES = {"small": 60_000, "large": 1_000_000}


def setup(n):
    signal = 6.0 * np.random.default_rng(20).random(n)
    return signal, 0.3, 0.6, np.zeros(n), np.zeros(n)


def run(signal, weight, eccentricity, smooth, radius):
    for i in range(1, len(signal)):
        smooth[i] = (1.0 - weight) * smooth[i - 1] + weight * signal[i]
        mean_anomaly = smooth[i]
        E = mean_anomaly
        for _ in range(8):
            E -= (E - eccentricity * math.sin(E) - mean_anomaly) / (1.0 - eccentricity * math.cos(E))
        radius[i] = 1.0 - eccentricity * math.cos(E)
    return smooth, radius


def digest(result):
    return "-".join(f"{zlib.crc32(part.tobytes()):08x}" for part in result)

"""Numba port of further/lomb_scargle.py."""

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
    return tuple(np.array(values) for values in plain.setup(size))


@njit
def power(freq, times, resid, variance):
    w = 2 * math.pi * freq
    sin2 = cos2 = 0.0
    for t in times:
        sin2 += math.sin(2 * w * t)
        cos2 += math.cos(2 * w * t)
    tau = math.atan2(sin2, cos2) / (2 * w)
    yc = ys = cc = ss = 0.0
    for i in range(len(times)):
        c = math.cos(w * (times[i] - tau))
        s = math.sin(w * (times[i] - tau))
        yc += resid[i] * c
        ys += resid[i] * s
        cc += c * c
        ss += s * s
    return (yc**2 / cc + ys**2 / ss) / (2 * variance)


@njit(parallel=True)
def run(times, mags, freqs):
    resid = mags - mags.mean()
    variance = (resid**2).sum() / (len(resid) - 1)
    spectrum = np.empty(len(freqs))
    for k in prange(len(freqs)):
        spectrum[k] = power(freqs[k], times, resid, variance)
    return 1 / freqs[np.argmax(spectrum)], spectrum

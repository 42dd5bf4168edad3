"""Numba port of further/spectrogram.py."""

import cmath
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
    signal, frame, hop = plain.setup(size)
    return np.array(signal), frame, hop


@njit("void(complex128[::1], int64, int64, complex128[::1], int64, int64)")
def fft(x, first, stride, out, at, n):
    """Write the transform of x[first::stride] to out[at : at + n]."""
    if n == 1:
        out[at] = x[first]
        return
    half = n // 2
    fft(x, first, 2 * stride, out, at, half)
    fft(x, first + stride, 2 * stride, out, at + half, half)
    for k in range(half):
        e = out[at + k]
        t = cmath.exp(-2j * math.pi * k / n) * out[at + half + k]
        out[at + k] = e + t
        out[at + half + k] = e - t


@njit(parallel=True)
def run(signal, frame, hop):
    hann = np.empty(frame)
    for i in range(frame):
        hann[i] = 0.5 - 0.5 * math.cos(2 * math.pi * i / frame)
    count = (len(signal) - frame) // hop + 1
    columns = np.empty((count, frame // 2 + 1))
    for c in prange(count):
        windowed = np.empty(frame, np.complex128)
        spectrum = np.empty(frame, np.complex128)
        for i in range(frame):
            windowed[i] = signal[c * hop + i] * hann[i]
        fft(windowed, 0, 1, spectrum, 0, frame)
        for k in range(frame // 2 + 1):
            columns[c, k] = 20 * math.log10(abs(spectrum[k]) + 1e-12)
    return columns

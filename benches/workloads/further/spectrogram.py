"""Spectrogram of a noisy chirp, with a recursive radix-2 fast Fourier transform."""

import cmath
import math
import random

SIZES = {"small": (30_000, 256), "large": (140_000, 512)}


def setup(size):
    n, frame = size
    rng = random.Random(65)
    signal = [math.sin(0.2 * t + 1.2 * t * t / n) + 0.3 * rng.uniform(-1, 1) for t in range(n)]
    return signal, frame, frame // 2


def fft(x):
    n = len(x)
    if n == 1:
        return x
    even = fft(x[0::2])
    odd = fft(x[1::2])
    twiddled = [cmath.exp(-2j * math.pi * k / n) * odd[k] for k in range(n // 2)]
    return [e + t for e, t in zip(even, twiddled)] + [e - t for e, t in zip(even, twiddled)]


def run(signal, frame, hop):
    hann = [0.5 - 0.5 * math.cos(2 * math.pi * i / frame) for i in range(frame)]
    columns = []
    for start in range(0, len(signal) - frame + 1, hop):
        spectrum = fft([complex(s * w) for s, w in zip(signal[start : start + frame], hann)])
        columns.append([20 * math.log10(abs(z) + 1e-12) for z in spectrum[: frame // 2 + 1]])
    return columns


def digest(result):
    columns = [[float(level) for level in column] for column in result]
    ridge = sum(t * column.index(max(column)) for t, column in enumerate(columns))
    return f"{ridge} {sum(map(sum, columns)):.9e}"

"""Smooths a noisy signal, which is parallel, and then adds an echo, which is not."""

import math


def blur(xs: list[float], out: list[float]) -> None:
    for i in range(1, len(xs) - 1):
        out[i] = (xs[i - 1] + 2 * xs[i] + xs[i + 1]) / 4


signal = [math.sin(i * i / 1e8) for i in range(1_000_000)]
spare = signal[:]
for _ in range(50):
    blur(signal, spare)
    blur(spare, signal)

energy = 0.0
for i in range(1, len(signal)):
    signal[i] += 0.5 * signal[i - 1]
    energy += signal[i] * signal[i]
print(f"energy {energy:.3f}")

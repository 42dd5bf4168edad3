"""Lomb-Scargle periodogram of the unevenly sampled light curve of a variable star."""

import random
from math import atan2, cos, pi, sin

SIZES = {"small": (300, 1000), "large": (500, 2000)}


def setup(size):
    n_obs, n_freq = size
    rng = random.Random(1982)
    times = sorted(rng.uniform(0, 120) for _ in range(n_obs))
    mags = [14.2 + 0.4 * sin(2 * pi * t / 0.5673) + 0.1 * cos(2 * pi * t / 3.1) + rng.gauss(0, 0.15) for t in times]
    freqs = [0.01 + 3.0 * k / n_freq for k in range(n_freq)]
    return times, mags, freqs


def run(times, mags, freqs):
    mean = sum(mags) / len(mags)
    resid = [m - mean for m in mags]
    variance = sum(r**2 for r in resid) / (len(resid) - 1)

    def power(freq):
        w = 2 * pi * freq
        tau = atan2(sum(sin(2 * w * t) for t in times), sum(cos(2 * w * t) for t in times)) / (2 * w)
        cosines = [cos(w * (t - tau)) for t in times]
        sines = [sin(w * (t - tau)) for t in times]
        yc = sum(r * c for r, c in zip(resid, cosines))
        ys = sum(r * s for r, s in zip(resid, sines))
        return (yc**2 / sum(c * c for c in cosines) + ys**2 / sum(s * s for s in sines)) / (2 * variance)

    spectrum = [power(f) for f in freqs]
    peak = max(range(len(freqs)), key=lambda k: spectrum[k])
    return 1 / freqs[peak], spectrum


def digest(result):
    period, spectrum = result
    moment = sum(k * p for k, p in enumerate(spectrum))
    return f"{period:.9f} {sum(spectrum):.9e} {moment:.9e}"

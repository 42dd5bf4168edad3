"""Integrate a rapidly oscillating function with adaptive Simpson's rule."""

import math

SIZES = {"small": (80.0, 1e-8), "large": (300.0, 1e-8)}


def setup(size):
    upper, tolerance = size
    return 0.0, upper, tolerance


def chirp(x):
    return math.sin(x * x) * math.exp(-0.01 * x) + 1.0 / (1.0 + x)


def simpson(a, b, fa, fm, fb):
    return (b - a) / 6.0 * (fa + 4.0 * fm + fb)


def refine(f, a, b, fa, fm, fb, whole, tolerance, depth):
    m = (a + b) / 2
    f_left, f_right = f((a + m) / 2), f((m + b) / 2)
    left = simpson(a, m, fa, f_left, fm)
    right = simpson(m, b, fm, f_right, fb)
    error = left + right - whole
    if depth == 0 or abs(error) <= 15 * tolerance:
        return left + right + error / 15
    return refine(f, a, m, fa, f_left, fm, left, tolerance / 2, depth - 1) + refine(
        f, m, b, fm, f_right, fb, right, tolerance / 2, depth - 1
    )


def integrate(f, a, b, tolerance, max_depth=30):
    fa, fm, fb = f(a), f((a + b) / 2), f(b)
    return refine(f, a, b, fa, fm, fb, simpson(a, b, fa, fm, fb), tolerance, max_depth)


def run(a, b, tolerance):
    return integrate(chirp, a, b, tolerance)


def digest(result):
    return repr(result)

"""Floats keep CPython's bits, with denormals, infinities and signed zeros, in both precisions."""

import math
import zlib

import numpy as np

SIZES = [0.0, 5e-324, 1.7e-310, 1e-45, 1.2e-38, 1e-20, 0.1, 0.5, 1.0, 2.5, 3.0, 1e15 + 0.5, 2.0**53, 3e38, 1e100]
EDGES = SIZES + [-x for x in SIZES]
X = [x for x in EDGES for _ in EDGES]
Y = [y for _ in EDGES for y in EDGES]


def show(name, *columns):
    print(name, *(f"{zlib.crc32(repr(list(map(float, column))).encode()):08x}" for column in columns))


def blank(count):
    return [[0.0] * len(X) for _ in range(count)]


def tempting(xs, ys, fused, cancelled, zeros, thirds):
    for i in range(len(xs)):  # expect: gpu
        x, y = xs[i], ys[i]
        fused[i] = x * y + x * 0.3
        cancelled[i] = (x + y + 0.1 + 0.2) - x
        zeros[i] = (x + 0.0) * (y * 0.0) * (i > 400)
        thirds[i] = math.copysign(x / 3.0 + math.sqrt(abs(y)), -y)
    show("tempting", fused, cancelled, zeros, thirds)


def comparisons(xs, ys, out):
    for i in range(len(xs)):  # expect: gpu
        x, y = xs[i], ys[i]
        less, at_most = x < y, x <= y
        out[i] = (not less) + 2 * (not at_most) + 4 * (x != y) + 8 * (x == y) + 16 * math.isinf(x) + 32 * math.isnan(y)
        if not x > y:
            out[i] += 64
    show("comparisons", out)


def remainders(xs, ys, quotients, rests, signed):
    for i in range(len(xs)):  # expect: gpu
        quotients[i], rests[i] = divmod(xs[i], ys[i])
        signed[i] = math.fmod(xs[i], ys[i])
    show("remainders", quotients, rests, signed)


def fused(xs, ys, out, wholes):
    for i in range(len(xs)):  # expect: gpu
        x, y = xs[i], ys[i]
        out[i] = math.fma(x, y, -(x * y)) + math.fma(x, y, 1.0 + 2.0**-52)
        wholes[i] = float(round(x) + 3 * math.floor(x) + 5 * math.ceil(y) + 7 * int(y))
    show("fused", out, wholes)


def singles(xs, ys, products, sums, wide):
    for i in range(len(xs)):  # expect: gpu
        products[i] = xs[i] * ys[i]
        sums[i] = xs[i] / np.float32(3) + ys[i]
        wide[i] = xs[i]
    show("singles", products, sums, wide)


tempting(X, Y, *blank(4))
ODD = [0.0, -0.0, 1.0, math.inf, -math.inf, math.nan]
comparisons([x for x in ODD for _ in ODD], ODD * len(ODD), [0] * len(ODD) ** 2)
remainders(X, [y if abs(y) > 1e-100 else 0.7 for y in Y], *blank(3))
remainders([n * 1.37e-310 for n in range(900)], [3.3e-310, -5e-324, 1e-320] * 300, *blank(3))
tiny = [2.0**-53 * (1 + n % 2 * n * 1e14) for n in range(900)]
fused([(n - 450) / 4 + n % 3 / 7 for n in range(900)], tiny, *blank(2))
small = np.array([x if abs(x) < 1e16 else 1e-42 for x in X + Y]).astype(np.float32)
singles(small[:900], small[900:], np.zeros(900, np.float32), np.zeros(900, np.float32), np.zeros(900))

"""Lengths that are not multiples of the lanes, with conversions and products that vectors do in their own way."""

import zlib

import numpy as np

def to_floats(whole, out):
    for i in range(len(whole)):  # expect: threads parallel lanes
        out[i] = whole[i] * 1.0

def scale(alpha, x, y):
    for i in range(len(x)):  # expect: threads parallel lanes
        y[i] = (alpha * x[i] + y[i]) / alpha - alpha

def last_and_total(rows, out):
    for i in range(len(rows)):
        total, last = 0, -1
        for j in range(i):
            total += int(rows[i, j])
            if rows[i, j] % 5 == 0:
                last = j
        out[i] = total * 100 + last

rng = np.random.default_rng(3)
whole = rng.integers(-(2**63), 2**63 - 1, 20_003) >> rng.integers(0, 64, 20_003)
whole[100:108] = [0, -1, 2**63 - 1, -(2**63), 2**53 + 1, -(2**53) - 1, 2**32, -(2**31)]
floats = np.zeros(len(whole))
to_floats(whole, floats)
print(zlib.crc32(floats.tobytes()), floats[100:108].tolist())

x, y = (rng.random(20_005).astype(np.float32) * np.float32(1e-37) for _ in "xy")
for alpha in (0.3, 1e-3, 7.0):
    scale(alpha, x, y)
    print(zlib.crc32(y.tobytes()))

totals = np.zeros(90, dtype=np.int64)
last_and_total(rng.integers(0, 50, (90, 90)), totals)
print(totals.tolist())

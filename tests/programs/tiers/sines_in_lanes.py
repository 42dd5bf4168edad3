"""Sines and cosines in lanes have the C library's bits, at every size and next to every multiple of a quarter turn."""
import math
import zlib
from array import array


def waves(xs):
    sines, cosines = array("d", xs), array("d", xs)
    for i in range(len(xs)):  # expect: threads parallel lanes
        sines[i] = math.sin(xs[i])
        cosines[i] = math.cos(xs[i])
    return zlib.crc32(sines.tobytes()), zlib.crc32(cosines.tobytes())


spread = [(i * 0.6180339887498949 % 1.0) * 2.0 - 1.0 for i in range(8000)]
for scale in (1e-300, 1e-6, 0.13, 1.0, 7.0, 1e3, 2e6, 1e22):
    print(scale, waves([x * scale for x in spread]))
for gap in (0.0, 1e-9, 1e-6, 1e-3):
    print(gap, waves([i * i * math.pi / 4 + gap * spread[i] for i in range(2000)]))
print(waves([0.0, -0.0, 5e-324, 1.7e308] * 10))

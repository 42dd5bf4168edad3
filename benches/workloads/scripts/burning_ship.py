"""Render the Burning Ship fractal to a PPM file.

usage: burning_ship.py [WIDTH [MAX_ITER]]
"""

import hashlib
import math
import sys
import tempfile
from pathlib import Path

WIDTH = int(sys.argv[1]) if len(sys.argv) > 1 else 640
MAX_ITER = int(sys.argv[2]) if len(sys.argv) > 2 else 120
HEIGHT = WIDTH * 3 // 4

LEFT, RIGHT = -2.0, 1.2
TOP, BOTTOM = -1.8, 0.6

total_iterations = 0


def shade(n, z):
    if n == MAX_ITER:
        return 0, 0, 0
    smooth = n + 1 - math.log(math.log(abs(z))) / math.log(2)
    t = min(1, max(0, smooth / MAX_ITER)) ** 0.4
    return int(255 * t), int(200 * t * t), int(120 * (1 - t))


pixels = bytearray()
inside = 0

for py in range(HEIGHT):
    for px in range(WIDTH):
        c = complex(LEFT + (RIGHT - LEFT) * px / WIDTH, TOP + (BOTTOM - TOP) * py / HEIGHT)
        z = 0
        for n in range(MAX_ITER):
            z = complex(abs(z.real), abs(z.imag)) ** 2 + c
            if abs(z) > 4:
                break
        else:
            n = MAX_ITER
            inside += 1
        total_iterations += n
        pixels.extend(shade(n, z))
    if (py + 1) % 60 == 0:
        print(f"{(py + 1) / HEIGHT:6.1%} done, {total_iterations:>12,} iterations so far")

with tempfile.TemporaryDirectory() as tmp:
    out = Path(tmp) / "ship.ppm"
    with out.open("wb") as f:
        f.write(b"P6\n%d %d\n255\n" % (WIDTH, HEIGHT))
        f.write(pixels)
    data = out.read_bytes()

area = inside / (WIDTH * HEIGHT) * (RIGHT - LEFT) * (BOTTOM - TOP)
print(f"{out.name}: {len(data)} bytes, sha256 {hashlib.sha256(data).hexdigest()[:16]}")
print(f"area of the set is about {area:.5f}")

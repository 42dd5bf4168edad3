"""All-pairs gravitational n-body simulation on lists of coordinates."""

import math
import zlib
from array import array

SIZES = {"small": (250, 10), "large": (3000, 8)}

SOFTENING = 0.01


def setup(size):
    n, steps = size
    pos = [[math.sin(1.3 * i) * 5, math.cos(2.1 * i) * 5, math.sin(0.7 * i + 1) * 2] for i in range(n)]
    vel = [[-0.1 * y, 0.1 * x, 0.0] for x, y, z in pos]
    mass = [(1 + i % 7) / n for i in range(n)]
    return pos, vel, mass, 0.01, steps


def accelerations(pos, mass):
    acc = []
    for i, (xi, yi, zi) in enumerate(pos):
        ax = ay = az = 0.0
        for j, (xj, yj, zj) in enumerate(pos):
            if i == j:
                continue
            dx, dy, dz = xj - xi, yj - yi, zj - zi
            r2 = dx * dx + dy * dy + dz * dz + SOFTENING
            pull = mass[j] / (r2 * math.sqrt(r2))
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        acc.append((ax, ay, az))
    return acc


def run(pos, vel, mass, dt, steps):
    for _ in range(steps):
        for p, v, a in zip(pos, vel, accelerations(pos, mass)):
            for k in range(3):
                v[k] += a[k] * dt
                p[k] += v[k] * dt
    return pos, vel


def digest(result):
    crc = 0
    for table in result:
        for row in table:
            crc = zlib.crc32(array("d", row).tobytes(), crc)
    return f"{crc:08x}"

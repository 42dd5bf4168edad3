"""Rows, short slices and their temporaries stay in the kernel."""
from zlib import crc32

import numpy as np


def forces(pos, mass, acc):
    for i in range(len(pos)):  # expect: threads parallel
        for j in range(len(pos)):
            if i != j:
                d = pos[j] - pos[i]
                r = np.sqrt(np.sum(d * d) + 0.01)
                acc[i] += mass[j] * d / (r * r * r)


def smooth(image, out):
    for y in range(1, image.shape[0] - 1):  # expect: threads parallel
        for x in range(1, image.shape[1] - 1):
            window = image[y - 1:y + 2, x - 1:x + 2]
            out[y, x] = window.sum() + window.max() - np.mean(image[y, x - 1:x + 2]) + (window > 0.5).sum()


def eliminate(a):
    n = len(a)
    for k in range(n - 1):  # expect: compiled
        for i in range(k + 1, n):
            a[i, k:] -= a[i, k] / a[k, k] * a[k, k:]


def orbit(steps):
    x, v, trail = np.array([1.0, 0.0]), np.array([0, 1.1]), []
    for step in range(steps):  # expect: compiled
        before = x
        v -= 0.01 * x / np.sqrt(x[0] * x[0] + x[1] * x[1])
        x = x + 0.01 * v + np.array([0, 1e-5 * step])
        if step % 1000 == 0:
            trail.append(x)
    same = x
    same[0] = 7
    return trail, x, before, same is x


def rows_of(a):
    kept = []
    for index, row in enumerate(a):  # expect: compiled
        x, y, z = row
        row[0] = y + z - x
        if index % 50 == 0:
            kept.append(row)
    kept[1][:] = 0
    return kept[-1], kept[0].base is a, a[50]


rng = np.random.default_rng(5)
pos, acc = rng.random((90, 3)), np.zeros((90, 3))
forces(pos, rng.random(90), acc)
image, out = rng.random((70, 60)), np.zeros((70, 60))
smooth(image, out)
matrix = rng.random((60, 60)) + 60 * np.eye(60)
eliminate(matrix)
print([crc32(it.tobytes()) for it in (acc, out, matrix)])
print(orbit(3000), rows_of(rng.random((2000, 3))))

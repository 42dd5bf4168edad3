"""Lloyd's k-means clustering of four-dimensional points held as tuples."""

import random
import zlib
from array import array

SIZES = {"small": (3000, 10, 8), "large": (150_000, 24, 20)}


def setup(size):
    n, k, iterations = size
    rng = random.Random(11)
    points = [tuple((i % 9 * (d + 2)) % 7 + 3 * rng.random() for d in range(4)) for i in range(n)]
    return points, [list(p) for p in points[:k]], iterations


def squared_distance(p, q):
    total = 0.0
    for a, b in zip(p, q):
        total += (a - b) ** 2
    return total


def closest(point, centres):
    best, best_distance = -1, float("inf")
    for index, centre in enumerate(centres):
        d = squared_distance(point, centre)
        if d < best_distance:
            best, best_distance = index, d
    return best


def run(points, centres, iterations):
    k, dim = len(centres), len(centres[0])
    for _ in range(iterations):
        labels = [closest(p, centres) for p in points]
        sums = [[0.0] * dim for _ in range(k)]
        counts = [0] * k
        for p, label in zip(points, labels):
            counts[label] += 1
            for d in range(dim):
                sums[label][d] += p[d]
        for c in range(k):
            if counts[c]:
                centres[c] = [s / counts[c] for s in sums[c]]
    return centres, labels


def digest(result):
    centres, labels = result
    crc = zlib.crc32(array("q", labels).tobytes())
    for centre in centres:
        crc = zlib.crc32(array("d", centre).tobytes(), crc)
    return f"{crc:08x}"

"""All-pairs shortest paths in a weighted directed graph."""

import math
import random
import zlib
from array import array

SIZES = {"small": 150, "large": 600}


def setup(n):
    rng = random.Random(12)
    dist = [[math.inf] * n for _ in range(n)]
    for i in range(n):
        for _ in range(8):
            dist[i][int(rng.random() * n)] = 1.0 + 9.0 * rng.random()
        dist[i][i] = 0.0
    return (dist,)


def run(dist):
    n = len(dist)
    for k in range(n):
        for i in range(n):
            for j in range(n):
                if dist[i][k] + dist[k][j] < dist[i][j]:
                    dist[i][j] = dist[i][k] + dist[k][j]
    return dist


def digest(result):
    crc = 0
    for row in result:
        crc = zlib.crc32(array("d", row).tobytes(), crc)
    return f"{crc:08x}"

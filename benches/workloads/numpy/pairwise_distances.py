"""Nearest neighbours and mean distances between two point clouds, by broadcasting."""

import zlib

import numpy as np

SIZES = {"small": (2500, 2000), "large": (20_000, 6000)}

BLOCK = 500


def setup(size):
    n, m = size
    rng = np.random.default_rng(27)
    return rng.random((n, 3)), rng.random((m, 3))


def run(queries, points):
    nearest, mean, crowd = [], [], []
    for start in range(0, len(queries), BLOCK):
        diff = queries[start : start + BLOCK, np.newaxis, :] - points[np.newaxis, :, :]
        dist = np.sqrt((diff**2).sum(axis=-1))
        nearest.append(dist.argmin(axis=1))
        mean.append(dist.mean(axis=1))
        crowd.append((dist < 0.1).sum(axis=1))
    return np.concatenate(nearest), np.concatenate(mean), np.concatenate(crowd)


def digest(result):
    return "-".join(f"{zlib.crc32(part.tobytes()):08x}" for part in result)

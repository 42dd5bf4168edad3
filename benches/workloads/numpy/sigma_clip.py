"""Iteratively standardise and clip the columns of a table, then score its rows."""

import zlib

import numpy as np

SIZES = {"small": (5000, 200, 12), "large": (50_000, 200, 20)}


def setup(size):
    rows, cols, passes = size
    rng = np.random.default_rng(28)
    table = (rng.random((rows, cols)) - 0.5) / (rng.random((rows, cols)) + 0.02) + np.arange(cols)
    return table, passes


def run(table, passes):
    rows = table.shape[0]
    scores = np.zeros(rows)
    outliers = np.zeros(table.shape[1], dtype=np.int64)
    for _ in range(passes):
        mean = table.sum(axis=0) / rows
        centred = table - mean
        std = np.sqrt(np.sum(centred * centred, axis=0) / (rows - 1))
        z = centred / std
        outliers += (np.abs(z) > 2.5).sum(axis=0)
        scores += np.where(z > 0, z, -0.5 * z).sum(axis=1)
        table = mean + std * np.clip(z, -2.5, 2.5)
    return table, scores, outliers


def digest(result):
    return "-".join(f"{zlib.crc32(part.tobytes()):08x}" for part in result)

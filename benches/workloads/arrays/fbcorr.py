"""Correlate a batch of multi-channel images with a bank of filters."""

import zlib

import numpy as np

SIZES = {"small": (2, 4, 28), "large": (16, 8, 128)}


def setup(size):
    n_images, n_filters, side = size
    rng = np.random.default_rng(10)
    images = rng.random((n_images, side, side, 3))
    filters = rng.random((n_filters, 5, 5, 3)) - 0.5
    return images, filters, np.zeros((n_images, n_filters, side - 4, side - 4))


def run(images, filters, response):
    n_images, n_filters, out_rows, out_cols = response.shape
    _, height, width, channels = filters.shape
    for n in range(n_images):
        for r in range(out_rows):
            for c in range(out_cols):
                for dr in range(height):
                    for dc in range(width):
                        for ch in range(channels):
                            for f in range(n_filters):
                                response[n, f, r, c] += images[n, r + dr, c + dc, ch] * filters[f, dr, dc, ch]
    return response


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

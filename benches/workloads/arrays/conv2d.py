"""Two-dimensional convolution of an image with a 7x7 kernel, keeping the valid region."""

import zlib

import numpy as np

SIZES = {"small": (100, 120), "large": (2000, 2600)}


def setup(size):
    height, width = size
    rng = np.random.default_rng(7)
    image = rng.random((height, width))
    kernel = rng.random((7, 7)) - 0.5
    return image, kernel, np.zeros((height - 6, width - 6))


def run(image, kernel, out):
    kh, kw = kernel.shape
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            total = 0.0
            for p in range(kh):
                for q in range(kw):
                    total += image[y + p, x + q] * kernel[kh - 1 - p, kw - 1 - q]
            out[y, x] = total
    return out


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

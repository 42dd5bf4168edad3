"""Histograms of one set of measurements at a range of bin counts."""

import random
import zlib
from array import array

SIZES = {"small": (80_000, 12), "large": (4_000_000, 24)}


def setup(size):
    n, resolutions = size
    rand = random.Random(13).random
    samples = array("d", [4.0 * (rand() + rand() + rand()) - 6.0 for _ in range(n)])
    return samples, -5.0, 5.0, [20 * (r + 1) for r in range(resolutions)]


def histogram(samples, low, high, bins):
    counts = [0] * bins
    width = (high - low) / bins
    for x in samples:
        if low <= x < high:
            counts[min(int((x - low) / width), bins - 1)] += 1
    return counts


def run(samples, low, high, bin_counts):
    return [histogram(samples, low, high, bins) for bins in bin_counts]


def digest(result):
    crc = 0
    for counts in result:
        crc = zlib.crc32(array("q", counts).tobytes(), crc)
    return f"{crc:08x}"

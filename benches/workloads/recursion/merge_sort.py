"""Top-down merge sort of a list of floats."""

import random
import zlib
from array import array

SIZES = {"small": 80_000, "large": 1_000_000}


def setup(n):
    rng = random.Random(21)
    return ([rng.random() for _ in range(n)],)


def merge(left, right):
    merged = []
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    merged.extend(left[i:])
    merged.extend(right[j:])
    return merged


def merge_sort(items):
    if len(items) <= 1:
        return items
    middle = len(items) // 2
    return merge(merge_sort(items[:middle]), merge_sort(items[middle:]))


def run(items):
    return merge_sort(items)


def digest(result):
    return f"{zlib.crc32(array('d', result).tobytes()):08x}"

"""Many entries of a short loop, for each method that can prove one independent. An element is an entry.

Each entry has a new offset, so that no answer is remembered. The buffers swap, which keeps the outer loop in order.
"""

from functools import partial
from typing import Any

import numpy as np

ELEMENTS = 500
TRIPS = 32
LENGTH = ELEMENTS + TRIPS


def ranges(a: Any, b: Any, step: int) -> None:
    for entry in range(ELEMENTS):
        k = entry * step
        for i in range(TRIPS):
            b[i + k] = 1.0 - a[i]
        a, b = b, a


def rows(a: list[list[float]], b: list[list[float]]) -> None:
    for k in range(ELEMENTS):
        for i in range(TRIPS):
            b[i + k][0] = 1.0 - a[i][0]
        a, b = b, a


def solver(a: Any, b: Any) -> None:
    for k in range(ELEMENTS):
        for i in range(TRIPS):
            b[i % 4 * 8 + i // 4 + k] = 1.0 - a[i]
        a, b = b, a


def inspector(a: Any, b: Any, places: Any) -> None:
    for k in range(ELEMENTS):
        for i in range(TRIPS):
            b[places[i + k]] = 1.0 - a[i]
        a, b = b, a


arrays = np.zeros(LENGTH), np.zeros(LENGTH)
tables = np.zeros((2, LENGTH, 1)).tolist()
CASES = {
    "remembered": partial(ranges, *arrays, 0),
    "ranges": partial(ranges, *arrays, 1),
    "rows": partial(rows, *tables),
    "solver": partial(solver, *arrays),
    "inspector": partial(inspector, *arrays, np.arange(LENGTH) * 11 % LENGTH),
}

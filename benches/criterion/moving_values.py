"""Loops that do so little with each element that taking it in and writing it back is most of their time."""

from array import array
from functools import partial
from typing import Any

import numpy as np

ELEMENTS = 100_000


class Point:
    def __init__(self, x: float) -> None:
        self.x = x


def read(xs: Any) -> float:
    total = 0.0
    for i in range(len(xs)):
        total += xs[i]
    return total


def update(xs: Any) -> None:
    for i in range(len(xs)):
        xs[i] = 1.0 - xs[i]


def make(n: int) -> list[float]:
    return [i * 0.5 for i in range(n)]


def update_rows(table: list[list[float]]) -> None:
    for row in table:
        for j in range(len(row)):
            row[j] = 1.0 - row[j]


def update_tuples(pairs: list[tuple[float, float]]) -> None:
    for i in range(len(pairs)):
        x, y = pairs[i]
        pairs[i] = y, x


def update_instances(points: list[Point]) -> None:
    for point in points:
        point.x = 1.0 - point.x


floats = np.linspace(0.0, 1.0, ELEMENTS)
CASES = {
    "a list, in": partial(read, floats.tolist()),
    "a list, out": partial(make, ELEMENTS),
    "a list, in and out": partial(update, floats.tolist()),
    "lists in a list": partial(update_rows, floats.reshape(-1, 100).tolist()),
    "tuples": partial(update_tuples, list(zip(floats.tolist(), (-floats).tolist(), strict=True))),
    "instances": partial(update_instances, list(map(Point, floats.tolist()))),
    "array.array": partial(update, array("d", floats.tolist())),
    "a NumPy array": partial(update, floats),
}

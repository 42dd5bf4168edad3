"""Functions with so little work that their first call is all compiling."""

import math
from functools import partial

N = 16


def simple(xs: list[float]) -> None:
    for i in range(len(xs)):
        xs[i] = 2.0 * xs[i] + 1.0


def nest(a: list[list[float]], b: list[list[float]], out: list[list[float]]) -> None:
    for i in range(N):
        for j in range(N):
            total = 0.0
            for k in range(len(b)):
                total += a[i][k] * b[k][j]
            out[i][j] = total


def distance(p: tuple[float, float], q: tuple[float, float]) -> float:
    return math.sqrt(sum((a - b) * (a - b) for a, b in zip(p, q, strict=False)))


def inlined(points: list[tuple[float, float]]) -> list[float]:
    return [min(distance(p, q) for q in points[:2]) for p in points]


def matrix() -> list[list[float]]:
    """With no loop, which would warm the compiler up."""
    return list(map(list, [[1.0] * N] * N))


CASES = {
    "one loop": partial(simple, [1.0] * N),
    "a nest of three": partial(nest, matrix(), matrix(), matrix()),
    "calls and generators": partial(inlined, [(1.0, 2.0)] * N),
}

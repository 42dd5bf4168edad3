"""sum() carries rounding errors through its float and complex phases, and never returns to a phase it has left."""

from fractions import Fraction
from math import inf
from typing import Any


class Real(float):
    pass


tenths = [0.1] * 10
cases: list[list[Any]] = [
    tenths,
    [1e100, 1.0, -1e100],
    [1, True, *tenths, 3],
    [2**63 - 1, 1, *tenths, -(2.0**63)],
    [0.1, Fraction(1, 10), *tenths],
    [0.1, Real(0.1), *tenths],
    [1e100j, 1e100, 1, Real(0.1), 1j, -1e100, -1e100j],
    [inf, 1.0],
    [1.7e308, 1.7e308, -inf],
]
for items in cases:
    print(sum(items), sum(tuple(items)), sum(iter(items)), sum(items, start=0.5))
print(sum([], -0.0), sum([-0.0], -0.0), sum([], True), sum([(1,), (2,)], ()))


class Grows:
    def __radd__(self, total: int) -> int:
        growing.append(5)
        return total


growing: list[Any] = [1, Grows()]
print(sum(growing))

bad: list[tuple[Any, Any]] = [([10**400], 0.5), (["a"], ""), ([None], 0), (5, 0)]
for items, start in bad:
    try:
        sum(items, start)
    except (OverflowError, TypeError) as error:
        print(type(error).__name__)
print(sum.__name__, sum.__module__, type(sum).__name__)

"""A named tuple with more items than its class has fields."""

from collections import namedtuple


Point = namedtuple("Point", "x y")


def ends(points):
    return [(p[-1], p == (1, 2)) for p in points]  # expect: compiled


print(ends([Point(1, 2), Point(1, 2), tuple.__new__(Point, (1, 2, 3))]))

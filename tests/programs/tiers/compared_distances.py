"""Squares, roots and hypot that are only compared, with ties that the last bit decides."""

import math
import random


def nearest(point, centres):
    best, least = -1, math.inf
    for index, centre in enumerate(centres):
        distance = (point[0] - centre[0]) ** 2 + (point[1] - centre[1]) ** 2
        if distance < least:
            best, least = index, distance
    return best


def labels(points, centres):
    return [nearest(point, centres) for point in points]  # expect: threads parallel


def within(rows, limits):
    return [sum(x**2 for x in row) <= limit for row, limit in zip(rows, limits, strict=False)]


def summed(row):
    total = 0.0
    for x in row:
        total += x**2
    return total**0.5


def shorter(rows, limits):
    return [summed(row) < limit for row, limit in zip(rows, limits, strict=False)]


def outside(points, limits):
    pairs = zip(points, limits, strict=False)
    return [(math.hypot(x, y) > limit, abs(complex(x, y)) == limit) for (x, y), limit in pairs]


def below(values, limits):
    return [x**2 < limit for x, limit in zip(values, limits, strict=False)]


def show(function, *arguments):
    try:
        print(function.__name__, int.from_bytes(repr(function(*arguments)).encode()) % 1000000007)
    except OverflowError:
        print(function.__name__, "overflows")


draw = random.Random(3).random
for scale in (1.0, 1e-160, 1e-170, 1e153, 1.3e154, 1e200):
    points = [(draw() * scale, draw() * scale) for _ in range(3000)]
    show(labels, points, points[:9] + points[:2] if scale < 1 else points[:9])
    show(outside, points, [draw() * scale for _ in points])
    show(outside, points, [math.sqrt(x * x + y * y) for x, y in points])
    rows = [[draw() * scale for _ in range(5)] for _ in range(3000)]
    show(within, rows, [draw() * scale * scale for _ in rows])
    show(within, rows, [sum(x * x for x in row) for row in rows])
    show(shorter, rows, [draw() * scale for _ in rows])
    show(shorter, rows, [math.sqrt(sum(x * x for x in row)) for row in rows])

values = [draw() for _ in range(20000)]
show(below, values, [draw() for _ in values])
show(below, values, [x * x if i % 3 == 0 or x * x != x**2 else 2.0 for i, x in enumerate(values)])
show(shorter, [values] * 40, [80.0 + i / 10 for i in range(40)])

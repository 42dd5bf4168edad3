"""Distances that are only compared, but whose small errors would show."""

from math import hypot


def doubled(x):
    d = hypot(x, x)
    for _ in range(100):
        d += d
    return 1 if d > 1e-145 else 0


def grown(x):
    a = b = hypot(x, x)
    for _ in range(150):
        a, b = a + b, a
    return 1 if a > 1e-145 else 0


def doublings(x):
    d, count = hypot(x, x), 0
    while d < 1.0:
        d += d
        count += 1
    return count


def lost(a):
    first, second = a**2, (a * 0.37) ** 2
    total = first + second
    large, small = (first, second) if first >= second else (second, first)
    correction = 1e-30
    correction += (large - total) + small
    return correction if total < 1e9 else 0.0


tiny = [1e-170] * 5000
print(sum([doubled(x) for x in tiny]), sum([grown(x) for x in tiny]), sum([doublings(x) for x in tiny]))
print(sum(value != 1e-30 for value in [lost(1 + i / 7001) for i in range(50_000)]))

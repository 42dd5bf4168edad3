"""Copying a NaN keeps the object, which `count` can see. Any operation makes another, even one that changes no bit."""
from math import copysign, fabs, nan

ONE = 1.0

def counts(xs):
    rows = []
    for x in xs:  # expect: compiled
        minus = -x
        rows.append([x, +x, abs(x), -minus, fabs(x), copysign(x, 1.0), x * ONE, x / 1, x - 0.0, complex(x, 2.0).real])
    return [column.count(nan) for column in zip(*rows)]

print(counts([1.5, nan] * 2000))

"""`frexp`, `ldexp` and `modf`, at the edges of the floats."""

import math

XS = [0.0, -0.0, 1.0, -2.5, 0.1, 3e-308, 5e-324, -1.7e308, 2.0**53, math.inf, -math.inf, math.nan, -7.0]


def scaled(x, exponent):
    try:
        return math.ldexp(x, exponent)
    except OverflowError:
        return None


for _ in range(3):
    out = []
    for x in XS:  # expect: compiled
        out.append((math.frexp(x), math.modf(x), [scaled(x, n) for n in (0, 3, -30, -1022, 1023, -1060, 2000)]))
print(*out, sep="\n")

total = 0.0
for i in range(1, 1000):  # expect: compiled
    fraction, exponent = math.frexp(i)
    total += math.ldexp(i, -exponent) + math.modf(fraction * 9)[0]
print(total)

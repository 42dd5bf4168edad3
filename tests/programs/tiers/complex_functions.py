"""`cmath` in loops, with ordinary arguments and with those that have rules of their own."""

import cmath
import math
import zlib

ODD = [0.0, -0.0, 1.0, -2.5, 5e-324, 1e-200, -1e200, 1.7e308, 709.5, 800.0, math.inf, -math.inf, math.nan]


def check(results):
    print(len(results), zlib.crc32(repr(results).encode()), results[-1])


def attempt(function, *args):
    try:
        return function(*args)
    except (OverflowError, TypeError, ValueError) as error:
        return type(error).__name__


def main():
    points = [complex(math.sin(k) * 7, k % 11 - 5 + (k % 3 and k / 3001)) for k in range(1, 6000)]
    check([cmath.exp(z) for z in points])  # expect: threads parallel
    check([cmath.sqrt(z) for z in points])
    check([cmath.phase(z) for z in points])
    check([cmath.polar(z) for z in points])
    check([cmath.rect(z.real, z.imag) for z in points])
    check([cmath.sqrt(k - 3000) + cmath.exp(k / 1000) + cmath.rect(k, k) for k in range(6000)])
    mixed = [z for x in ODD for y in ODD for z in [*points[:40], complex(x, y)]]
    check([attempt(cmath.exp, z) for z in mixed])
    check([attempt(cmath.sqrt, z) for z in mixed])
    check([attempt(cmath.phase, z) for z in mixed])
    check([attempt(cmath.polar, z) for z in mixed])
    check([attempt(cmath.rect, z.real, z.imag) for z in mixed])
    check([attempt(cmath.rect, z, 1.0) for z in points])


main()

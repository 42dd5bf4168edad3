"""Class numbers of imaginary quadratic orders, by counting reduced binary quadratic forms."""

from math import gcd

SIZES = {"small": (100_000, 1000), "large": (1_000_000, 600)}


def setup(size):
    start, span = size
    return start, start + span


def class_number(D):
    """The number of primitive reduced forms (a, b, c) with b^2 - 4ac = D < 0."""
    h = 0
    b = D % 2
    while 3 * b * b <= -D:
        q = (b * b - D) // 4
        a = max(b, 1)
        while a * a <= q:
            if q % a == 0:
                c = q // a
                if gcd(gcd(a, b), c) == 1:
                    h += 1 if b == 0 or a == b or a == c else 2
            a += 1
        b += 2
    return h


def run(lo, hi):
    table = []
    for n in range(lo, hi):
        if -n % 4 in (0, 1):
            table.append((-n, class_number(-n)))
    return table


def digest(result):
    table = [(int(D), int(h)) for D, h in result]
    return f"{len(table)} {sum(D * h for D, h in table)} {max(h for _, h in table)}"

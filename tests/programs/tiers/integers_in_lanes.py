"""Division, products and conversions at the sizes where lanes change their method, and checks that wait."""

import random
import zlib
from array import array

rng = random.Random(3)


def show(name, values):
    print(name, zlib.crc32(repr(list(values)).encode()))


def near(bits, count=640):
    return [rng.choice((-1, 1)) * ((1 << bits) + rng.randrange(-3, 4)) for _ in range(count)]


def below(bits, count=640):
    return [rng.choice((-1, 1)) * rng.randrange(1, 1 << rng.randint(1, bits)) for _ in range(count)]


def divide_each(xs, ys, quotients, rests):
    for i in range(len(xs)):  # expect: threads lanes
        quotients[i] = xs[i] // ys[i]
        rests[i] = xs[i] % ys[i]


def divide_all(xs, y, quotients, rests):
    for i in range(len(xs)):  # expect: threads lanes
        quotients[i] = xs[i] // y
        rests[i] = xs[i] % y


def multiply(xs, ys, out):
    for i in range(len(xs)):  # expect: threads lanes
        out[i] = xs[i] * ys[i] - 1


def truncate(xs, out):
    for i in range(len(xs)):  # expect: threads lanes
        out[i] = int(xs[i] * 1.5)


def look_up(table, xs, ys, out):
    """The subscript has no check of its own, so it must not be used before that of the division."""
    for i in range(len(xs)):
        out[i] = table[xs[i] * ys[i] % len(table)] + table[xs[i] % ys[i] & 7]


def around(xs, n, out):
    for i in range(len(xs)):
        out[i] = (xs[i] + 1) % n + out[i - 1] % 2


a, b = [0] * 640, [0] * 640
for bits in 20, 31, 49, 50, 51, 53, 62:
    for xs in near(bits), below(bits):
        for y in 1, -1, 3, -7, 1_000_003, 2**50 - 1, -(2**50), 2**50 + 1:
            divide_all(xs, y, a, b)
            show(f"{bits} by {y}", a + b)
        divide_each(xs, below(bits), a, b)
        show(f"{bits} by each", a + b)
        truncate([x / 1.5 for x in xs], a)
        show(f"{bits} truncated", a)
for bits in 15, 30, 31:
    multiply(near(bits), near(bits), a)
    show(f"{bits} squared", a)
multiply(below(40), below(22), a)
show("uneven", a)
multiply(near(32), near(32), a)
show("too large", a)

for n in 5, -5, 2**40:
    around(below(4), n, b)
    show(f"around {n}", b)

table, xs, ys = array("q", range(100, 111)), below(20), below(20)
for position, x, y in (0, 5, 3), (333, 2**62, 2**40), (401, -(2**63), -1), (555, 9, 0):
    xs[position], ys[position], b = x, y, [0] * 640
    try:
        look_up(table, xs, ys, b)
    except ZeroDivisionError:
        print("stopped")
    show("looked up", b)

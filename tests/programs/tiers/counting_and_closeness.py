"""`math`'s counting functions, `isclose`, `gamma`, `dist` on lists, and integers in other bases."""

import math
import zlib


def show(name, values):
    print(name, zlib.crc32(repr(values).encode()))


def attempt(function, *arguments):
    try:
        show(function.__name__, function(*arguments))
    except (TypeError, ValueError, OverflowError) as error:
        print(function.__name__, type(error).__name__)


def counts(pairs):
    return [(math.comb(n, k), math.perm(n, k), math.lcm(n, -k)) for n, k in pairs]  # expect: compiled


def small_counts(n):
    total = 0
    for i in range(n):  # expect: threads parallel
        total += math.comb(i % 40, i % 7) + math.factorial(i % 12) + math.perm(i % 9) + math.lcm(i, 12)
    return total


def factorials(ns):
    return [math.factorial(n) for n in ns]


def close(pairs, relative, absolute):
    found = []
    for a, b in pairs:  # expect: compiled
        found.append((math.isclose(a, b), math.isclose(a, b, abs_tol=absolute, rel_tol=relative), a.is_integer()))
    return found


def gammas(xs):
    return [(math.gamma(x), math.lgamma(x)) for x in xs]  # expect: compiled


def distances(points):
    return [math.dist(p, q) for p, q in zip(points, points[1:])]


def bases(ns):
    return [
        (bin(n), oct(n), hex(n), format(n), format(n, "#012b"), f"{n:+#8x}|{n:*^#30o}|{n:<6o}", format(n / 7, ".3f"))
        for n in ns  # expect: compiled
    ]


print(small_counts(5000))
attempt(counts, [(n, k) for n in range(40) for k in range(0, 42, 3) if k < 10 or k > n])
attempt(counts, [(n, k) for n in range(72) for k in range(74)])
attempt(counts, [(2**63 - 1 - n % 3, n % 4) for n in range(200)] + [(True, True), (2**32, 2)])
for odd in (-1, 0), (5, -1), (5.0, 2):
    attempt(counts, [(9, 3)] * 2000 + [odd])
attempt(factorials, [n % 21 for n in range(3000)] + [21, 25, 0, True])
for odd in -1, 3.0:
    attempt(factorials, [4] * 2000 + [odd])

awkward = [0.0, -0.0, 1.0, 1 + 1e-9, 1 + 9e-10, -1.0, 1.5, 1e308, -1e308, 5e-324, 1e-12, math.inf, -math.inf, math.nan]
pairs = [(a, b) for a in awkward for b in awkward] * 10
tolerances = (0.0, 0.0), (0.4, 0.0), (2, 0), (0.0, 1e-12), (math.inf, 0.0), (math.nan, math.inf), (-1.0, 0.0)
for relative, absolute in tolerances:
    attempt(close, pairs, relative, absolute)

xs = [i / 16 + 1 / 64 for i in range(-1000, 2000)] + [float(i) for i in range(1, 170)]
attempt(gammas, xs)
for odd in 1e-30, -200.5, math.inf, math.nan, 0.0, -3.0, 172.0:
    attempt(gammas, xs + [odd])

for width in 2, 3, 1, 4:
    points = [[math.sin(i * (k + 1)) * 10.0 ** (i % 9 * 60 - 240) for k in range(width)] for i in range(2500)]
    attempt(distances, points)
flat = [[i * 7 % 11, i / 3] for i in range(2500)]
for odd in [1, 2], [math.inf, math.nan], [math.nan, 0.0], [1.0, 2.0, 3.0], [1.0, None]:
    attempt(distances, flat + [odd])

attempt(bases, [*range(-1500, 1500), 2**63 - 1, -(2**63)])
attempt(bases, [*range(2000), 2**64, True])
attempt(bases, [*range(2000), 1.5])

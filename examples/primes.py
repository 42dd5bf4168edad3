"""Charts how primes thin out. The comprehension runs in parallel, and its results still arrive in order."""

from bisect import bisect
from math import isqrt

LIMIT = 2_000_000
BARS = 16


def is_prime(n: int) -> bool:
    if n % 2 == 0:
        return n == 2
    return all(n % divisor for divisor in range(3, isqrt(n) + 1, 2))


primes = [n for n in range(2, LIMIT) if is_prime(n)]

width = LIMIT // BARS
for start in range(0, LIMIT, width):
    count = bisect(primes, start + width) - bisect(primes, start)
    print(f"{start:>9,}  {'#' * (count // 200):<58} {count:>6,}")

gap, after = max((q - p, p) for p, q in zip(primes, primes[1:], strict=False))
print(f"{len(primes):,} primes; the widest gap is {gap}, after {after:,}")

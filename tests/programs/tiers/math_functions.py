"""Functions of `math` give the platform's digits."""
import math
from math import sqrt

def work(n):
    total = 0.0
    for i in range(1, n):  # expect: compiled
        total += math.sin(i) * math.exp(-i / n) + math.log(i) / sqrt(i) + math.atan2(i, 7) + math.hypot(i, 0.5)
        total -= math.floor(i / 7) + math.gcd(i, 360) + math.isqrt(i) + math.pi
    return total

print(work(5000))

"""A slice is a copy, and its bounds are clipped."""
from imported.checks import digest

def work(n):
    xs, total = list(range(50)), 0
    for i in range(n):  # expect: compiled
        window = xs[i % 60 - 5 : i % 60 : 2] + xs[:-4:-1]
        window[0] += i
        total += window[0] * len(window)
    return total, digest(xs)

print(work(5000))

"""The same code is parallel on two lists, and sequential on one list passed twice."""
from imported.checks import digest

def apart(source, target):
    for i in range(1, len(source)):  # expect: threads parallel
        target[i] = source[i - 1] + 1

def together(source, target):
    for i in range(1, len(source)):  # expect: native sequential
        target[i] = source[i - 1] + 1

xs, ys = [5] * 20_000, [0] * 20_000
apart(xs, ys)
together(xs, xs)
print(digest(xs), digest(ys))

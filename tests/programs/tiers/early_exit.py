"""The earliest exit wins, and nothing after it is written."""
from imported.checks import digest

def copy_until(xs, out, stop):
    for i in range(len(xs)):  # expect: threads parallel
        if xs[i] == stop:
            return i
        out[i] = xs[i] * 2

def copy_until_repeat(xs, out, stop):
    for i in range(len(xs)):  # expect: native sequential
        if out[i - 1] == 2 * stop:
            return i
        out[i] = xs[i] * 2

xs = [i % 13_001 for i in range(40_000)]
for function in (copy_until, copy_until_repeat):
    out = [0] * len(xs)
    print(function(xs, out, 12_999), digest(out))

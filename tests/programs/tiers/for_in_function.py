"""A map over a list runs on threads with lanes. Reading the item before does not."""
from imported.checks import digest

def polynomial(xs, out):
    for i in range(len(xs)):  # expect: threads parallel lanes
        x = xs[i]
        out[i] = ((x * 0.5 + 1.25) * x - 3.0) * x + 0.1

def running(xs, out):
    for i in range(len(xs)):  # expect: native sequential
        x = out[i - 1]
        out[i] = x * 0.5 + xs[i]

xs = [i / 7 for i in range(20_000)]
for function in (polynomial, running):
    out = [0.0] * len(xs)
    function(xs, out)
    print(digest(out))

"""A variable that every iteration sets first is private, and keeps its last value. One set only sometimes is not."""
from imported.checks import digest

def always(xs, out):
    for i in range(len(xs)):  # expect: threads parallel
        scale = 2.0 if xs[i] % 5 == 0 else 0.5
        out[i] = xs[i] * scale
    return i, scale

def sometimes(xs, out):
    scale = 0.5
    for i in range(len(xs)):  # expect: native sequential
        if xs[i] % 5 == 0:
            scale = i / 8
        out[i] = xs[i] * scale
    return i, scale

xs = [i * i % 997 for i in range(20_000)]
for function in (always, sometimes):
    out = [0.0] * len(xs)
    print(function(xs, out), digest(out))

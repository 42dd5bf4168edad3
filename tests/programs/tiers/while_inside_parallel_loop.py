"""Lanes go on the outer loop, and each leaves the inner while loop in its own time."""
from imported.checks import digest

def escape_times(cs, out):
    for i in range(len(cs)):  # expect: threads parallel lanes
        x, steps = 0.0, 0
        while steps < 60 and x * x < 4.0:  # expect: threads sequential
            x = x * x + cs[i]
            steps += 1
        out[i] = steps

def chained(cs, out):
    x = 0.0
    for i in range(len(cs)):  # expect: native sequential
        x, steps = x / 100, 0
        while steps < 60 and x * x < 4.0:
            x = x * x + cs[i]
            steps += 1
        out[i] = steps

cs = [i / 1500 - 2.1 for i in range(5000)]
for function in (escape_times, chained):
    out = [0] * len(cs)
    function(cs, out)
    print(digest(out))

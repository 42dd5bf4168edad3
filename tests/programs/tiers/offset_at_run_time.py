"""Whether `xs[i + shift]` meets `xs[i]` depends on a value known only on entry."""
from imported.checks import digest

def far(xs, n, shift):
    for i in range(n):  # expect: threads parallel
        xs[i + shift] = xs[i] + 1

def near(xs, n, shift):
    for i in range(n):  # expect: compiled sequential
        xs[i + shift] = xs[i] + 1

for function, shift in ((far, 10_000), (near, 9999)):
    xs = list(range(0, 60_000, 3))
    function(xs, 10_000, shift)
    print(digest(xs))

"""Each item of a list of ints and floats keeps its own type."""
from imported.checks import digest

def work(n):
    xs = [0] * n
    for i in range(n):  # expect: compiled
        xs[i] += i / 2 if i % 3 else i
    return xs[:7], digest(xs)

print(work(5000))

"""A product that leaves 64 bits late in a parallel loop becomes a big int, and no update is made twice."""
from imported.checks import digest

def square_in_place(xs):
    total = 0
    for i in range(len(xs)):  # expect: threads lanes
        xs[i] = xs[i] * xs[i] + 1
        total += xs[i]
    return total

xs = list(range(30_000))
xs[29_990] = 2**32 + 1
print(square_in_place(xs), xs[29_989:29_992], digest(xs))

"""Each part of a chain is independent, but the second changes what the first has written."""
from itertools import chain

N = 5000


def scale(xs):
    for i in chain(range(N), range(0, N, 2)):  # expect: threads sequential
        xs[i] = xs[i] * 3 + 1


xs = list(range(N))
scale(xs)
print(xs[:4], sum(xs))

"""`chain.from_iterable`, however it is named."""

import itertools
from itertools import chain


class Own(chain):
    pass


def totals(n):
    total = 0
    for i in range(n):  # expect: compiled
        total += sum(chain.from_iterable([[1, 2], [i]]))
        total += max(itertools.chain.from_iterable(range(j) for j in range(i % 5 + 2)))
    return total


def kept(n):
    for i in range(n):
        flatten = chain.from_iterable
        items = flatten([[i, 1], [2]])
        next(items)
    return flatten == chain.from_iterable, type(flatten).__name__, type(items).__name__, list(items)


def of(kind, n):
    return [type(kind.from_iterable([[i]])).__name__ for i in range(n)][-1]


print(totals(500), kept(500), of(chain, 500), of(Own, 500))

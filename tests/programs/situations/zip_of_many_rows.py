"""A loop over a `zip` of very many iterators does not make the compiler hang."""
from itertools import repeat

def transpose(rows):
    total = 0
    for column in zip(*rows):
        total += column[-1] + len(column)
    return total

print(transpose(list(repeat([1, 2, 3], 50_000))), transpose(list(repeat(range(2000), 20))))

"""Recursion over cons cells counts as that over a list does, unless it needs a cell or may end before the chain."""

import traceback
from functools import reduce


def cells(items, end=None):
    return reduce(lambda tail, head: (head, tail), reversed(items), end)


def weigh(x):
    for turn in range(8):
        x = (x * x + turn) % 1013
    return x


def total(cell):
    if cell is None:
        return 0
    head, tail = cell
    return weigh(head) + total(tail)  # expect: threads parallel


def weights(cell):
    return (weigh(cell[0]), weights(cell[1])) if cell else None  # expect: threads parallel


def to_list(cell):
    match cell:
        case (head, tail):
            return [head / 3] + to_list(tail)  # expect: threads parallel
        case _:
            return []


def backwards(cell, done):
    return done if cell == () else backwards(cell[1], (weigh(cell[0]), done))  # expect: threads parallel


def drop(count, cell):
    return drop(count - 1, cell[1]) if count else cell


def every_tail(cell):
    return [] if cell is None else [cell] + every_tail(cell[1])


def inverses(cell):
    if cell is None:
        return 0
    head, tail = cell
    return 60 / head + inverses(tail)


def by_pattern(cell):
    match cell:
        case ():
            return 0
        case (head, tail):
            return head - by_pattern(tail)


def until_large(cell):
    if not cell or cell[0] > 900:
        return None
    head, tail = cell[0], cell[1]
    return (head + offset, until_large(tail))


def shifted(xs):
    return until_large(reduce(lambda tail, x: (x, tail), xs, None))


offset = 0
print([shifted([i / 4 for i in range(19)]) for _ in range(5)][-1])
chain, other = cells(range(300)), cells(range(300), ())
print(total(chain))
print(to_list(weights(chain))[::29])
print(drop(297, backwards(other, "end")), drop(297, chain), drop(200, chain) is drop(200, chain))
print(every_tail(chain)[200] is drop(200, chain), by_pattern(other))
print(inverses(cells([1, 2.5, True] * 9)))
for faulty in cells(range(1, 40), (1, 2, 3)), cells(range(-40, 40)), cells(range(1, 40), ()):
    try:
        inverses(faulty)
    except (ValueError, ZeroDivisionError) as error:
        print(type(error).__name__, len(traceback.extract_tb(error.__traceback__)))

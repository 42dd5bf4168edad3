"""A slice is given an iterator's items, lists are ranked by `__getitem__`, and abstract classes are asked about."""

import random
import zlib
from collections.abc import Mapping, Sequence


def show(name, values):
    print(name, zlib.crc32(repr(values).encode()))


def shuffle(xs, rounds):
    for i in range(rounds):  # expect: compiled
        a, b = i % 5, i % 5 + i % 7
        xs[a:b] = reversed(xs[a:b])
        xs[:2] = range(i, i + 2)
        xs[1::3] = (x + 1 for x in xs[1::3])
        xs[-2:] = map(abs, xs[:2])
        xs[::-1] = iter(xs)
    return xs


def divide(xs, divisors):
    for d in divisors:
        xs[1:] = (x * 3 // (d - x % 2) for x in xs[:-1])


def resize(xs, counts):
    for count in counts:
        xs[::2] = range(count)


def letters(words):
    out = [""]
    for word in words:
        out[1:-1] = word
        out[:1] = {word: 1}
    return out


def ranks(rows):
    found = []
    for row in rows:  # expect: compiled
        places = range(len(row))
        found.append((min(places, key=row.__getitem__), sorted(places, key=row.__getitem__)[1]))
    return found


def lowest(rows):
    """Compiled at first, and then given a subclass."""
    return [min(range(len(row)), key=row.__getitem__) for row in rows]


def samples(xs, rounds):
    total = 0
    for i in range(rounds):  # expect: compiled
        total += sum(random.sample(xs, 3)) * i + random.sample(range(1000), 8)[-1]
    return total


def kinds(items):
    return sum(isinstance(item, Sequence) + 2 * isinstance(item, Mapping) for item in items)


class Shifted(list):
    def __getitem__(self, index):
        return list.__getitem__(self, index - 1)


show("shuffled", shuffle(list(range(12)), 3000))
xs = list(range(1000, 1010))
try:
    divide(xs, [4] * 2000 + [3, 2**70, 0])
except ZeroDivisionError as error:
    print(xs, error.__traceback__.tb_next.tb_next.tb_lineno)
try:
    resize(xs, [5] * 2000 + [4])
except ValueError as error:
    print(xs, error.__traceback__.tb_next.tb_next)
show("letters", letters(["abc", "", "x", "défg"] * 600))

rows = [[(i * j * 7 + j) % 11 for j in range(5)] for i in range(2000)]
show("ranks", ranks(rows))
show("shifted", lowest(rows + [Shifted(row) for row in rows[:50]]))

random.seed(4)
# The first calls have `Sequence` learn about lists and ranges.
print(random.sample(xs, 1), random.sample(range(9), 1))
print(samples(xs, 2000), random.random())
print(kinds([[1], (2,), "ab", range(3)] * 600 + [None, {}, 1.5, {1}] * 100))

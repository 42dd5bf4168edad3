"""Stages take turns item by item, and an error leaves each of them, and the traceback, as CPython does."""
import math
import operator
import traceback
from functools import reduce
from itertools import accumulate, chain, combinations, islice, pairwise, product, starmap, takewhile

N = 3000
log = []


def first(x):
    log.append(x)
    return x * 3 % 17


def second(x):
    log.append(-x)
    return x % 2


def fails(x):
    log.append(x)
    return 1000 // (x - 2500)


def stops(x):
    if x == 2500:
        raise StopIteration
    return x


def changes_type(x):
    return x if x < 2000 else x + 0.1 if x < 2600 else 10**20


def summary():
    total = 0
    for entry in log:
        total = (total * 31 + entry) % 1_000_003
    count = len(log)
    log.clear()
    return count, total


def attempt(work):
    source = iter(range(N))
    try:
        result = work(source)
    except Exception as error:
        result = repr(error)[:30], [frame.name for frame in traceback.extract_tb(error.__traceback__)]
    print(result, next(source, None), summary())


attempt(lambda s: sum(map(first, filter(second, map(first, s)))))
attempt(lambda s: sum(map(fails, filter(lambda x: x % 4 == 0, s))))
attempt(lambda s: list(map(first, map(fails, s))))
attempt(lambda s: max(s, key=fails))
attempt(lambda s: min(map(first, s), key=second, default=None))
attempt(lambda s: reduce(lambda a, b: a + fails(b), s, 0))
attempt(lambda s: reduce(operator.sub, map(first, s)))
attempt(lambda s: reduce(operator.add, filter(lambda x: x < 0, s)))
attempt(lambda s: reduce(lambda a, b: stops(b), s))
attempt(lambda s: max(filter(lambda x: x < 0, s)))
attempt(lambda s: sum(map(stops, s)))
attempt(lambda s: len(list(filter(stops, s))))
attempt(lambda s: len(list(map(fails, s))))
attempt(lambda s: sum(map(changes_type, s)))
attempt(lambda s: sum(map(changes_type, s), start=0.25))
attempt(lambda s: sum(x if x < 2500 else "x" for x in s))
attempt(lambda s: sorted(map(changes_type, s), reverse=True)[500])
attempt(lambda s: len(set(x if x < 2500 else [] for x in s)))
attempt(lambda s: tuple(accumulate(s, lambda a, b: a + fails(b))))
attempt(lambda s: list(accumulate(map(changes_type, s)))[-1])
attempt(lambda s: math.prod(x % 3 + 1 for x in s) % 1009)
attempt(lambda s: any(map(lambda x: fails(x) == -1000, s)))
attempt(lambda s: all(map(fails, s)))
attempt(lambda s: sum(islice(map(first, s), 5, 2800, 3)))
attempt(lambda s: sum(takewhile(lambda x: first(x) + x < 2900, s)))
attempt(lambda s: sum(starmap(lambda a, b: fails(a) + b, pairwise(s))))
attempt(lambda s: sum(map(fails, chain(range(50), s))))
attempt(lambda s: sum(map(lambda a, b: first(a) * b, s, map(second, s))))
attempt(lambda s: sum(i * fails(x) for i, x in enumerate(map(abs, s))))
attempt(lambda s: sum(fails(a * 60 + b) for a, b in product(range(60), repeat=2)))
attempt(lambda s: sum(fails(a * b) for a, b in combinations(range(110), 2)))
attempt(lambda s: sum([first(y) for y in [fails(x) for x in s]]))

# `eval` must see the caller's variables, and a list that grows under a stage is followed.
attempt(lambda s: sum(map(eval, ["N"] * N)))
growing = [1]
attempt(lambda s: sum(map(lambda x: growing.append(x + 1) or x if x < N else 0, growing)))


class Noisy:
    def __del__(self):
        log.append(7)


attempt(lambda s: len(list(map(lambda x: first(x) if x % 500 else Noisy(), s))))

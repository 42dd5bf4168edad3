"""Each iterator is left in the middle, by a `break` or an error, and must go on from just there."""
import operator
from functools import partial, reduce
from itertools import accumulate, chain, combinations, combinations_with_replacement, compress, count, dropwhile
from itertools import filterfalse, islice, pairwise, permutations, product, repeat, starmap, takewhile


def double(x):
    return 2 * x


def odd(x):
    return x % 2


def scaled(a, x, by=1):
    return (a + x) * by


def makers():
    n = 30
    xs = list(range(n))
    yield lambda s: map(double, s)
    yield lambda s: map(operator.sub, s, range(5, 25))
    yield lambda s: map(partial(scaled, 1, by=3), s)
    yield lambda s: map(max, s, (x * 7 % 11 for x in xs))
    yield lambda s: filter(odd, s)
    yield lambda s: filter(None, map(odd, s))
    yield lambda s: filterfalse(odd, s)
    yield lambda s: starmap(pow, zip(s, repeat(2)))
    yield lambda s: compress(s, map(odd, count()))
    yield lambda s: takewhile(lambda x: x < 12, s)
    yield lambda s: dropwhile(lambda x: x % 5 < 3, s)
    yield lambda s: accumulate(s)
    yield lambda s: accumulate(filter(odd, s), operator.xor, initial=100)
    yield lambda s: islice(s, 14)
    yield lambda s: islice(s, 3, 26, 4)
    yield lambda s: islice(s, 9, 2)
    yield lambda s: islice(filter(odd, s), 2, None)
    yield lambda s: chain(range(3), s, [0.5, 1.5])
    yield lambda s: chain.from_iterable(range(x % 3) for x in s)
    yield lambda s: pairwise(s)
    yield lambda s: zip(count(0.5, 2), s, repeat(1, 20))
    yield lambda s: enumerate(filter(odd, s), 4)
    yield lambda s: product(xs[:3], "ab", range(4))
    yield lambda s: product((0, 1), repeat=5)
    yield lambda s: product(xs, [])
    yield lambda s: combinations(xs[:6], 1)
    yield lambda s: combinations(xs[:7], 3)
    yield lambda s: combinations(xs[:2], 3)
    yield lambda s: combinations_with_replacement(xs[:4], 3)
    yield lambda s: permutations(xs[:5], 2)
    yield lambda s: permutations(range(5))


LOOPS = """
def made_outside(items, stop, seen):
    for item in items:
        seen.append(item)
        if len(seen) == stop:
            break

def made_inside(make, stop, seen):
    source = iter(list(range(30)))
    items = make(source)
    for item in items:
        seen.append(item)
        if len(seen) == stop:
            break
    return source, items
"""


def digest(value):
    return reduce(lambda total, code: (total * 31 + code) % 1_000_003, repr(value).encode(), 0)


for make in makers():
    # Each gets loops of its own, since a loop has only a few versions.
    exec(LOOPS, loops := {})
    made_outside, made_inside = loops["made_outside"], loops["made_inside"]
    states = []
    for stop in (1, 4, 5, 11, 1000):
        source, seen = iter(list(range(30))), []
        items = make(source)
        made_outside(items, stop, seen)
        states.append((seen, source.__length_hint__(), next(items, None)))
        made_outside(items, stop + 3, seen)
        states.append((source.__length_hint__(), [*items], [*items], [*source]))
        seen = []
        source, items = made_inside(make, stop, seen)
        states.append((seen, source.__length_hint__(), [*items], [*source]))
    print(type(items).__name__, seen[:3], digest(states))

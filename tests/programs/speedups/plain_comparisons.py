"""Comparing, hashing, searching, sorting and heaps agree with CPython, for plain values and as soon as one is not."""
import collections
import heapq
import operator
import random
import zlib

random.seed(1)
calls = []


class Loud:
    def __init__(self, number):
        self.number = number

    def __eq__(self, other):
        calls.append("eq")
        return self.number == getattr(other, "number", other)

    def __lt__(self, other):
        calls.append("lt")
        return self.number < getattr(other, "number", other)

    def __gt__(self, other):
        calls.append("gt")
        return self.number > getattr(other, "number", other)

    def __repr__(self):
        return f"Loud({self.number})"


NAN = float("nan")
INTS = [0, 1, -1, 2, True, False, 1000, 2**53, 2**53 + 1, -(2**63), 2**63 - 1]
FLOATS = [0.0, -0.0, 1.0, -1.5, 2.0**53, 5e-324, -5e-324, float("inf"), -float("inf")]
TEXTS = ["", "a", "a\0", "é", "\ud800", "\uffff", "😀", "abcdefgh", "abcdefghb", "abcdefgha"]
BYTES = [b"", b"a", b"a\0", b"\xff", b"abcdefghb", b"abcdefgha"]
NUMBERS = INTS + FLOATS + [2**70]
Pair = collections.namedtuple("Pair", "a b")
KINDS = {
    "ints": lambda: random.choice(INTS),
    "floats": lambda: random.choice(FLOATS),
    "numbers": lambda: random.choice(NUMBERS),
    "texts": lambda: random.choice(TEXTS),
    "bytes": lambda: random.choice(BYTES),
    "pairs": lambda: (random.choice(FLOATS[:4]), random.choice(TEXTS)),
    "ragged": lambda: tuple(random.choice([0, 1, 1.0]) for _ in range(random.randrange(3))),
    "deep": lambda: ((((((random.randrange(3),),),),),), None),
    "named": lambda: Pair(random.randrange(2), random.choice(INTS)),
    "loud": lambda: random.choice([1, 2, 3.0, Loud(2)]),
    "nans": lambda: random.choice([1.0, 2.0, NAN, float("nan")]),
    "mixed": lambda: random.choice([1, 1.0, "a", b"a", None, (1,)]),
}


def attempt(function, *args, **keywords):
    try:
        return function(*args, **keywords)
    except (TypeError, ValueError, IndexError) as error:
        return type(error).__name__


def some(make):
    return [make() for _ in range(random.randrange(9))]


def comparisons(items, others):
    for compare in operator.eq, operator.ne, operator.lt, operator.ge:
        yield attempt(compare, items[:2], others[:2]), attempt(compare, tuple(items[:2]), tuple(others[:2]))
        yield [attempt(compare, a, b) for a, b in zip(items, others)]
    yield items == items[:], items != items + others, tuple(items) == tuple(items + others)


def searches(items, others):
    yield [(other in items, attempt(items.index, other), items.count(other)) for other in others]


def extremes(items, others):
    for extreme in min, max:
        yield attempt(extreme, items), attempt(extreme, tuple(items)), attempt(extreme, *items[:3], *others[:1])


def sorts(items, others):
    for reverse in False, True:
        copy = items[:]
        yield attempt(sorted, iter(items), reverse=reverse), attempt(copy.sort, reverse=reverse) or copy
        asked, keys = [], items * 8
        yield attempt(sorted, range(len(keys)), key=lambda i: asked.append(i) or keys[i], reverse=reverse), asked
    yield attempt(sorted, items), attempt(sorted, tuple(items), reverse=1), items


def heaps(items, others):
    heap = []
    for item in items + others:
        yield attempt(heapq.heappush, heap, item), heap[:]
    for _ in range(len(heap) + 1):
        yield attempt(heapq.heappop, heap), heap[:]


for check in comparisons, searches, extremes, sorts, heaps:
    for name, make in KINDS.items():
        # Without a total order, the result of a sort depends on its algorithm.
        if check is sorts and name == "nans":
            continue
        results = []
        for _ in range(40):
            results += check(some(make), some(make))
        print(check.__name__, name, zlib.crc32(ascii(results).encode()))

calls.clear()
print(5 in [1, Loud(2), 5, Loud(5)], (1, Loud(1)) == (1, 1, 1), [1, Loud(1)] == [1, 1, 1], min(2, Loud(1), 3), calls)
print(b"a" == bytearray(b"a"), b"a" < bytearray(b"b"), b"a" == memoryview(b"a"), [1, 2, 1].index(1, 1))
print([hash(items) for items in [(), (0, 2**32 - 1, 2**32, -1, True, 2.5), Pair(7, Pair(2**70, -2))]])
print(tuple.__eq__((1,), [1]), Pair(1, 2).__lt__((1, 3)), min({3, 1.5, 2}), max([], default=7))

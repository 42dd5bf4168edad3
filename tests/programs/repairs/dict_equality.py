"""Comparing dicts and their views reads their own entries, and asks neither `__getitem__` nor `__missing__`."""

from collections import Counter, OrderedDict, defaultdict
from types import MappingProxyType


class Lenient(dict):
    def __missing__(self, key):
        return 0


class Lying(dict):
    def __getitem__(self, key):
        return 0


class LyingInOrder(OrderedDict):
    def __getitem__(self, key):
        return 0


class Loud:
    def __init__(self, name):
        self.name = name

    def __eq__(self, other):
        print(self.name, "is asked")
        return True


KINDS = dict, lambda d: defaultdict(int, d), Lenient, Lying, OrderedDict, LyingInOrder, Counter
for first in KINDS:
    for second in KINDS:
        answers = []
        for left, right in (
            ({"x": 0}, {"y": 0}),
            ({"x": 1}, {"x": 0}),
            ({"x": 1}, {"x": 1}),
            ({"x": 0, "z": 0}, {"y": 0}),
        ):
            a, b = first(left), second(right)
            answers += [a == b, a != b, dict.__eq__(a, b), MappingProxyType(a) == b, [a] == [b]]
            for view in dict.keys, dict.items, lambda it: it.keys():
                p, q = view(a), view(b)
                answers += [p == q, p != q, p >= q, q < p, p.isdisjoint(q), ("y", 0) in p]
            answers += [len(a), len(b)]
        print("".join(str(int(answer)) for answer in answers))
print({1: Loud("left")} == {1: Loud("right")}, {}.__eq__(1), {}.__lt__({}))

"""Built-ins ask a class for its truth, its length and its items just as CPython does."""

import traceback
from collections import deque, namedtuple


class Undecided:
    def __bool__(self):
        raise ZeroDivisionError


for reverse in (None, [], [0], "yes", 0.0, 2, Undecided()):
    try:
        items = [1, 3, 2]
        items.sort(reverse=reverse)
        print(items, sorted("acb", reverse=reverse), sorted(items, key=lambda x: -x, reverse=reverse))
    except ZeroDivisionError:
        print("raises", items)


class Squares:
    def __init__(self, length):
        self.length = length

    def __len__(self):
        print("len", end=" ")
        return self.length

    def __getitem__(self, index):
        return index * index


for length in (0, 1, 3):
    backward = reversed(Squares(length))
    print(next(backward, None), next(backward, None), next(backward, None), next(backward, None))

for base in (tuple, deque, namedtuple("One", "item")):
    hollow = type("Hollow", (base,), {"__len__": lambda self: 0})([1])
    print(bool(hollow), not hollow, bool(base([1])), hasattr(base, "__bool__"))
print(bool(()), bool(deque()))


class Done(StopIteration):
    pass


class Ended:
    def __next__(self):
        raise Done(1, 2)


def gives_back():
    return 5
    yield


for iterator in (Ended(), gives_back(), iter(())):
    try:
        next(iterator)
    except StopIteration as error:
        print(repr(error), [frame.name for frame in traceback.extract_tb(error.__traceback__)])
print(next(Ended(), "default"))

"""An f-string asks `__format__`, then `__str__`, then `__repr__`."""

from dataclasses import dataclass
from enum import Enum


class Shown:
    def __init__(self, n):
        self.n = n

    def __repr__(self):
        return f"Shown({self.n})" if self.n < 5000 else self.n


class Told(Shown):
    def __str__(self):
        return f"told é{self.n}"


class Formatted(Told):
    def __format__(self, spec):
        return "formatted" + spec


class Failure(Exception):
    def __repr__(self):
        return "never in an f-string"


@dataclass
class Point:
    x: int


class Colour(Enum):
    RED = 1


def new_ones(first, last):
    texts = []
    for i in range(first, last):  # expect: compiled
        texts.append(f"{Shown(i)} {Told(i)} {Told(i)!r} {Shown(i)!s:>12} {Formatted(i)!s} " + str(Shown(-i)))
    return texts[::97]


def old_ones(items):
    length = 0
    for item in items:  # expect: compiled
        length += len(f"{item}|{item!r}")
    return length


def any_ones(items):
    return [f"{item}|{item!s}|{item!r}|{item!a}" for item in items][-7:]


print(new_ones(0, 300))
print(old_ones([kind(i) for i in range(300) for kind in (Shown, Told)]))
print(any_ones([kind(i) for i in range(60) for kind in (Shown, Told, Formatted, Failure, Point)] + [Colour.RED]))
try:
    new_ones(4800, 5100)
except TypeError as error:
    print(type(error).__name__)
Told.__format__ = lambda self, spec: "changed"
print(new_ones(0, 300))

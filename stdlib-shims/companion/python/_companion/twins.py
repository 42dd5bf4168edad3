"""Keeps a mutable container in step with its copy on the other side, its twin.

Only one side runs at a time. As it hands over, it compares each twin with what it last saw there, and sends those that
differ. The link ends once either side has dropped its copy, which for most arguments and results is at once.
"""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict, deque
from itertools import chain
from operator import is_
from sys import getrefcount
from typing import Any

from _companion import arrays

CONTAINERS = {kind.__name__: kind for kind in (list, dict, set, bytearray, deque, OrderedDict, defaultdict, Counter)}


class Twin:
    __slots__ = ("value", "is_array", "seen")

    def __init__(self, value: Any, is_array: bool) -> None:
        self.value = value
        self.is_array = is_array
        # It is taken as late as possible, since most twins end before they need it.
        self.seen: Any = None

    def look(self) -> None:
        self.seen = self.value.copy("K") if self.is_array else contents(self.value)

    def has_changed(self) -> bool:
        if self.is_array:
            return arrays.differ(self.value, self.seen)
        now = contents(self.value)
        if type(now) is bytes:
            return bool(now != self.seen)
        return len(now) != len(self.seen) or not all(map(is_, now, self.seen))

    def update(self, new: Any) -> None:
        if self.is_array:
            arrays.update(self.value, self.seen, new)
            self.seen = new
        else:
            refill(self.value, new)
            self.look()

    def is_dropped(self) -> bool:
        if getrefcount(self.value) > ALONE:
            return False
        if not self.is_array or self.value.base is None:
            return True
        # A view is as good as alive while anything else can reach its memory.
        owns = type(self.value.base) is type(self.value) and self.value.base.base is None
        return owns and getrefcount(self.value.base) <= ALONE


_lonely = Twin([], False)
ALONE = getrefcount(_lonely.value)


def contents(container: Any) -> Any:
    if isinstance(container, dict):
        return tuple(chain.from_iterable(container.items()))
    return bytes(container) if type(container) is bytearray else tuple(container)


def refill(container: Any, items: Any) -> None:
    container.clear()
    if isinstance(container, dict):
        for at in range(0, len(items), 2):
            container[items[at]] = items[at + 1]
    elif type(container) is set:
        container.update(items)
    else:
        container.extend(items)


class Twins:
    def __init__(self, first_number: int) -> None:
        # One side gives out the odd numbers, and the other the even ones.
        self.next_number = first_number
        self.by_number: dict[int, Twin] = {}
        self.numbers: dict[int, int] = {}

    def add(self, value: Any, is_array: bool, number: int | None = None) -> int:
        if number is None:
            number, self.next_number = self.next_number, self.next_number + 2
        self.by_number[number] = Twin(value, is_array)
        self.numbers[id(value)] = number
        return number

    def place_of(self, view: Any) -> tuple[Any, ...] | None:
        """The twin that a view is of, and where it lies there. A twin of its own would hear of writes too late."""
        if view.base is not None and view.flags.writeable:
            for number, twin in self.by_number.items():
                if twin.is_array and (place := arrays.place(view, twin.value)):
                    return number, *place
        return None

    def collect(self, encode: Any) -> tuple[list[Any], list[int]]:
        """The changes to send, and the links that end."""
        changes, ended = [], []
        # A container comes before its items, so ending its link lets go of them in time.
        for number in list(self.by_number):
            twin = self.by_number[number]
            if twin.seen is not None and twin.has_changed():
                changes.append((number, encode(twin.value, twin.is_array)))
                twin.seen = None
            if twin.is_dropped():
                ended.append(number)
                self._end(number)
        return changes, ended

    def settle(self, changes: list[Any], ended: list[int], decode: Any) -> None:
        """Takes in what the other side's `collect` gave."""
        # All are looked at before any is written, since arrays may overlap.
        self._look(set(ended).difference([change[0] for change in changes]))
        for number, node in changes:
            twin = self.by_number[number]
            twin.update(decode(node, twin.is_array))
        for number in ended:
            self._end(number)
        if changes:
            self._look(set())

    def _look(self, needless: set[int]) -> None:
        for number, twin in self.by_number.items():
            if twin.seen is None and number not in needless:
                twin.look()

    def _end(self, number: int) -> None:
        del self.numbers[id(self.by_number.pop(number).value)]

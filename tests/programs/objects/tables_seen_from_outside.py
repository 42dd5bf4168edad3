"""Views, proxies, iterators and attributes of a table that a loop changes."""

import weakref
from collections import Counter, OrderedDict
from types import MappingProxyType

N = 2000


def growing(table, view):
    total = 0
    for i in range(N):
        table[i] = i
        total += len(view)
    return total


def shrinking(table, view):
    n = 0
    while view and n < 2 * N:
        table.pop(n, None)
        n += 1
    return n


def moving_the_last():
    table, keys = OrderedDict(a=1, b=2), []
    for key in table:
        for _ in range(N):
            table.move_to_end("b")
        keys.append(key)
    return keys


def with_an_unordered_entry():
    table = OrderedDict(x=1, y=2)
    dict.update(table, z=3)
    for _ in range(N):
        table.move_to_end("x")
    return dict.get(table, "z"), len(table)


HIDDEN = """
table.get, total = lambda key: 7, 0
for i in range(2000):
    table[i % 4] = i
    total += table.get(0)
print(total)
"""

views = OrderedDict.keys, OrderedDict.values, OrderedDict.items, weakref.proxy, MappingProxyType
for kind, make_view in [(dict, MappingProxyType)] + [(OrderedDict, view) for view in views]:
    table = kind()
    # New code objects, so that what one view has taught does not spare the next.
    for function in growing, shrinking:
        print(type(function)(function.__code__.replace(), globals())(table, make_view(table)))
print(moving_the_last(), with_an_unordered_entry())
for kind in OrderedDict, Counter:
    exec(HIDDEN, {"table": kind()})

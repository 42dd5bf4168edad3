"""An in-place operator of a set gives an operand that is no set its turn."""

import operator
from collections import OrderedDict


class Subset(set):
    pass


class Reflected:
    def __ror__(self, other):
        return ["reflected"]

    __rand__ = __rsub__ = __rxor__ = __ror__


d = {2: 0, 3: 0}
for name in ("ior", "iand", "isub", "ixor", "or_", "and_", "sub", "xor"):
    for other in (d.keys(), d.items(), OrderedDict(d).keys(), frozenset(d), Subset(d), Reflected(), [2], d.values()):
        for kind in (set, Subset, frozenset):
            left = kind({1, 2})
            try:
                result = getattr(operator, name)(left, other)
                print(sorted(result, key=repr), result is left, end="; ")
            except TypeError:
                print("TypeError", end="; ")
        print(name, type(other).__name__)
print({1}.__ior__([2]))


def gather(dicts):
    seen = set()
    for d in dicts:
        seen |= d.keys()
    return sorted(seen)


print(gather([{i % 7: 0, i % 3: 0} for i in range(500)]))

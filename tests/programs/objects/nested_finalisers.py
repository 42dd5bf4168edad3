"""Finalisers of what lies within a value that a dict drops."""

from collections import deque


class Noisy:
    def __del__(self):
        print("gone")


class Counted:
    gone = 0

    def __del__(self):
        Counted.gone += 1


def overwrite(d):
    for i in range(2):  # expect: compiled
        d[i] = 0
        print(i)


def delete(d):
    for i in range(2):  # expect: compiled
        del d[i]
        print(i)


for drop in overwrite, delete:
    drop({i: Noisy() for i in range(2)})
    drop({i: {0: Noisy()} for i in range(2)})
    for kind in set, frozenset, deque:
        drop({i: kind([Noisy()]) for i in range(2)})
    # These are too far in to be seen, so they may be finalised late.
    drop({i: [None] * 20 + [Counted()] + [None] * 20 for i in range(2)})
    print(Counted.gone)

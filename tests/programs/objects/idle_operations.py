"""Operations that leave a deque or a frozen set as it was."""

from collections import deque


def turn_by_nothing(q):
    for _ in q:  # expect: compiled
        q.rotate(0)


def copies(s):
    return [frozenset(s) is s and s.copy() is s for _ in range(3)]  # expect: compiled


try:
    turn_by_nothing(deque([1, 2, 3]))
except RuntimeError:
    print("it counts as a change")
print(copies(frozenset([1])))

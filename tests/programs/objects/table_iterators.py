"""Iterators over tables that pass between compiled code and the interpreter."""

from collections import deque


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__, *arguments)


def half_walked(n):
    out = []
    for i in range(n):  # expect: compiled
        d = {j: j * i for j in range(6)}
        del d[i % 6]
        keys, items, q = iter(d), iter(d.items()), iter(deque(d.values()))
        next(keys), next(items), next(items), next(q)
        print(i, end=" ")
        if i == n - 1:
            return list(keys), list(items), list(q), out


def resume(walk, d):
    total = 0
    for key in walk:  # expect: compiled
        total += d[key]
        if key == 5:
            break
    return total, list(walk)


def ended_then_grown(d):
    walk = iter(d)
    for _ in walk:  # expect: compiled
        pass
    for i in range(3):  # expect: compiled
        d[100 + i] = 0
    return list(walk)


def grown_then_walked(container, add):
    walk = iter(container)
    for i in range(3):  # expect: compiled
        add(100 + i)
    return list(walk)


attempt(half_walked, 4)
gappy = {i: i for i in range(10)}
del gappy[1], gappy[3]
started = iter(gappy)
next(started), next(started)
print(resume(started, gappy))
attempt(ended_then_grown, {1: 1, 2: 2})
for container, name in (set(), "add"), (deque([1]), "append"):
    try:
        print(grown_then_walked(container, getattr(container, name)))
    except RuntimeError:
        print("RuntimeError")

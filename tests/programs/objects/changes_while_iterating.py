"""Dicts and deques that change while a loop goes through them."""

from collections import deque


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__, *arguments)


def grow(d, at):
    for key in d:  # expect: compiled
        if key == at:
            d[100] = 1


def shrink(d, at):
    for key, value in d.items():  # expect: compiled
        if value == at:
            del d[key]


def shrink_and_leave(d, at):
    for key in d:  # expect: compiled
        if key == at:
            del d[key]
            break
    return d


def clear_during(d, at):
    for value in d.values():  # expect: compiled
        if value == at:
            d.clear()


def overwrite(d, at):
    out = []
    for key, value in d.items():  # expect: compiled
        d[(key + 1) % 6] = value + at
        out.append(value)
    return out


for at in 0, 3, 5:
    for change in grow, shrink, shrink_and_leave, clear_during, overwrite:  # expect: compiled
        attempt(change, {i: i for i in range(6)}, at)


def push_during(q, at):
    for item in q:  # expect: compiled
        if item == at:
            q.append(9)


def push_and_pop_during(q, at):
    for item in q:  # expect: compiled
        if item == at:
            q.append(9)
            q.pop()


def store_during(q, at):
    out = []
    for item in q:  # expect: compiled
        q[at] = item * 2
        out.append(item)
    return out


def turn_during(q, at):
    for item in q:  # expect: compiled
        if item == 2:
            q.rotate(at % 4 + 1)


for at in 0, 3, 5:
    for change in push_during, push_and_pop_during, store_during, turn_during:  # expect: compiled
        attempt(change, deque(range(6)), at)

"""A `defaultdict` whose values a function makes, and patterns on mappings."""

import math
from collections import Counter, defaultdict, deque


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


START = 5


def constant(n):
    best = defaultdict(lambda: math.inf)
    for i in range(n):  # expect: compiled
        best[i % 7] = min(best[i % 7], best[i % 11], i * 37 % 50)
    return dict(best), best[99]


def nested(n):
    table = defaultdict(lambda: defaultdict(lambda: [START, 0]))
    for i in range(n):  # expect: compiled
        table[i % 40][i % 3][1] += i
    last = table[39]
    return dict(last), last[9], table[38].default_factory is last.default_factory, last.default_factory.__qualname__


def changing(n):
    global START
    table = defaultdict(lambda: 100 // START)
    for i in range(n):
        START = 70 - i
        table[i] += 1
    return len(table)


def closing(n, size):
    table, copies = defaultdict(lambda: [0] * size), []
    plain = defaultdict(lambda: -1)
    for i in range(n):
        table[i % 5][i % size] += 1
        copies.append(plain.copy())
        copies[-1][i] += plain.get(i, 3)
    return dict(table), dict(copies[-1]), copies[-1].default_factory is plain.default_factory


def shared(n):
    made = []
    for i in range(n):

        def zero():
            return 0

        made += [defaultdict(zero), defaultdict(zero)]
        made[-1][i] += 1
    return made[-1].default_factory is made[-2].default_factory, dict(made[-1])


def foreign(n):
    names = {"START": 1000}
    table = eval("defaultdict(lambda: START)", names | {"defaultdict": defaultdict})
    for i in range(n):
        table[i] += 1
    return table[n - 1]


def replaced(n):
    table = defaultdict(lambda: 1)
    for i in range(n):
        if i == 60:
            table.default_factory = lambda: 2
        table[i] += 0
    return sum(table.values())


def describe(event):
    match event:
        case {"op": "add", "a": a, "b": b}:
            return a + b
        case {"op": "neg", "a": a}:
            return -a
        case {1: first, **rest}:
            return first + len(rest)
        case {}:
            return 1000
        case [first, *_]:
            return first
    return 0


def matching(n):
    events = [{"op": "add", "a": 1, "b": 2}, {"op": "add", "a": 1}, {"a": 5, "op": "neg", "c": 0}, {}, None, 3]
    total = 0
    for i in range(n):  # expect: compiled
        total += describe(events[i % len(events)])
    return total


def matching_others(n):
    events = [defaultdict(int), Counter([1, 1, 2]), {1}, deque([7]), "op"]
    return [[describe(event) for _ in range(n)][-1] for event in events], len(events[0])


attempt(constant, 100)
attempt(nested, 200)
attempt(changing, 100)
attempt(closing, 100, 3)
attempt(shared, 100)
attempt(foreign, 100)
attempt(replaced, 100)
attempt(matching, 200)
attempt(matching_others, 50)

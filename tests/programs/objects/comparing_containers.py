"""Equality of lists and dicts, operators on dicts and sets, and nested tuples as keys."""

import math
from collections import Counter, defaultdict


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


def boards(n):
    goal, words, out = [[1, 2], [3, 4]], ["a", "bc"], []
    for i in range(n):  # expect: compiled
        board = [[1, 2], [3, i % 5]] if i % 7 else [[1, 2]]
        out.append((board == goal, words != ["a", "bc"[: i % 3]], [0.0, i % 2] == [-0.0, 1.0], [goal] == [board]))
    return out[-7:]


def not_numbers(n):
    nan, out = math.nan, []
    row = [nan]
    for i in range(n):
        out.append(([nan, 1.0] == [nan, 1.0], [row] == [row], [nan] == [nan + i], {1: nan} == {1: nan}))
    return set(out)


def complex_not_numbers(n):
    total = 0
    for i in range(n):
        row, table = [complex(math.inf * i - math.inf, 1), 2j], {0: complex(math.inf - math.inf, i)}
        same_row, same_table = row, table
        total += (row == same_row) + (table == same_table)
    return total


def narrowing(n):
    small, large, total = {1, 2, 3}, {1, 2, 3, 4}, 0
    for _ in range(n):
        for item in small:
            small &= large
            total += item
    return total


def narrowing_numbers(n):
    for i in range(n):
        numbers = {1, i}
        numbers &= {1.0, float(i)}
    return sorted(numbers)


def endless(n):
    a, b = [], []
    a.append(a)
    b.append(b)
    return sum(a == (a if i < n - 1 else b) for i in range(n))


def dicts(n):
    base, out = {"a": 1, "b": [2]}, []
    for i in range(n):  # expect: compiled
        other = {**base, "a": i % 3, **{"c": 0}, **base} if i % 2 else dict(base, a=i % 3)
        other |= dict(b=[i % 4])  # noqa: C408
        out.append((other == base, other != base | {"c": 0}, other))
    return out[-6:], base


def other_kinds(n):
    zeros, out = defaultdict(int, x=0), []
    for i in range(n):
        thinned = {j: j for j in range(4)}
        del thinned[i % 4]
        out.append((zeros == {"y": 0}, zeros == {"x": i % 2}, Counter(x=0) == Counter(), {0: 9, **thinned}))
    return out[-4:], zeros


def sets(n):
    out = []
    for i in range(n):  # expect: compiled
        a, b = {i % 3, i % 4, 1}, {1, 2}
        facts = a < b, a > b, a != b, sorted(a ^ b), sorted(b.symmetric_difference(a))
        a ^= {0, 2}
        b &= a
        a ^= a
        out.append((facts, sorted(a), sorted(b)))
    return out[-12:]


def states(n):
    seen, names = {((0, 0), (0, 0)): -1}, set()
    for i in range(n):  # expect: compiled
        grid = [[i % 2, i % 3], [i % 2, 0]]
        state = tuple([tuple(row) for row in grid])
        seen[state] = seen.get(state, 0) + 1
        names.add(tuple(f"{i % 2} {i % 3}é x".split()))
    return seen, sorted(names), ("0", "0é", "x") in names


for function in boards, not_numbers, endless, dicts, other_kinds, sets, states:
    attempt(function, 100)
for function in complex_not_numbers, narrowing, narrowing_numbers:
    attempt(function, 100)

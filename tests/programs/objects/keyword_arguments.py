"""Calls with `**`, and parameters that collect keywords."""

import functools
import math


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


def passing(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


def for_methods(method):
    def wrapper(self, *args, **kwargs):
        self.calls += 1
        return method(self, *args, **kwargs)

    return wrapper


@passing
@passing
def scaled(x, by=2, *, shift=0):
    return x * by // (x - 150 + shift) if x > 100 else x * by + shift


def decorated(n, shift):
    total = 0
    for i in range(n):  # expect: compiled
        total += scaled(i, shift=shift) + scaled(i, 3, shift=shift) + scaled(by=5, x=i, shift=shift)
    return total


class Tally:
    def __init__(self, **options):
        self.calls, self.options = 0, options

    @for_methods
    def add(self, a, b=1):
        return a + b + self.options.get("bias", 0)


def methods(n):
    tally, made = Tally(bias=2), []
    for i in range(n):  # expect: compiled
        made.append(Tally(first=tally.add(i) + tally.add(i, b=2), z="z"))
    return tally.calls, made[-1].options, made[0].options is made[1].options


def collect(a, /, b=0, *rest, c=1, **others):
    if others:
        others["seen"] = others.pop("a", None)
    return a, b, rest, c, others


def collected(n):
    out = []
    for i in range(n):  # expect: compiled
        out.append(collect(i, a=1.5, y="y", c=i) if i % 2 else collect(i, 1, 2))
    return out[-2:]


def from_a_dict(n, options):
    total = 0
    for i in range(n):  # expect: compiled
        total += scaled(i % 90, **options)
        if i == 60:
            options["by"] = 7
        if i == 80:
            options["shift"] = options.pop("shift", 4)
    return total, list(options)


def in_order(n):
    options, out = {"p": 1, "q": 2}, []
    for i in range(n):
        out.append(list(collect(i, **options)[4]))
        if i % 40 == 39:
            key = next(iter(options))
            options[key] = options.pop(key)
    return out[::20]


def twice(n, options):
    total = 0
    for i in range(n):
        total += scaled(i, by=2, **options) if i == n - 1 else scaled(i, **options)
    return total


def unknown(n):
    total = 0
    for i in range(n):
        total += scaled(i, **{"by": 2}) if i < n - 1 else scaled(i, **{"other": 2})
    return total


def built_ins(n):
    out, ordered, is_close = [], passing(sorted), passing(math.isclose)
    for i in range(n):  # expect: compiled
        out.append((ordered([2, i, 1], reverse=True), is_close(i, 50, abs_tol=1)))
    return out[49:53]


def failing_built_in(n, row):
    popped = passing(row.pop)
    for _ in range(n):
        popped()
    return row


def starred(n):
    out = []
    for i in range(n):  # expect: compiled
        pair, row = (i, -i), [i] * (i % 3)
        out.append((*pair, 1, *row, i) if i % 2 else (0, *pair, *pair, *pair, *pair))
    return out[-3:]


def counting(start, **limits):
    yield from range(start, limits["stop"])


def generating(n):
    return sum(sum(counting(i, stop=i + 3)) for i in range(n))


def remembering(function):
    known = {}

    def wrapper(*args, **kwargs):
        if args not in known:
            known[args] = function(*args, **kwargs)
        return known[args]

    return wrapper


@remembering
def paths(x, y):
    return 1 if x == 0 or y == 0 else (paths(x - 1, y) + paths(x, y - 1)) % 1009


def annotated(n):
    kept = []
    for i in range(n):  # expect: compiled

        def plus(x: int) -> float:
            return x + 0.5

        kept.append(plus(i))
    return kept[-1], plus.__annotations__


attempt(decorated, 140, 1)
attempt(decorated, 200, 1)
attempt(methods, 100)
attempt(collected, 100)
attempt(from_a_dict, 100, {"shift": 1})
attempt(from_a_dict, 100, {})
attempt(in_order, 130)
attempt(twice, 90, {"shift": 1})
attempt(twice, 90, {"by": 1})
attempt(unknown, 90)
attempt(built_ins, 90)
attempt(failing_built_in, 90, list(range(95)))
attempt(failing_built_in, 90, list(range(80)))
attempt(starred, 90)
attempt(generating, 90)
attempt(paths, 60, 60)
attempt(annotated, 90)

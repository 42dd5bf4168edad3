"""Named tuples, which are both instances and tuples."""

from collections import namedtuple
from typing import NamedTuple


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


Point = namedtuple("Point", "x y", defaults=[7])
Empty = namedtuple("Empty", "")


class Span(NamedTuple):
    start: int
    stop: float = 2.5

    def width(self):
        return self.stop - self.start


class Marked(Point):
    def __getitem__(self, index):
        return "item"

    def __eq__(self, other):
        return "eq"


def named_tuples(n):
    out = []
    for i in range(n):
        p, s = Point(i), Span(stop=i, start=1)
        x, y = p
        out.append((p, s.width(), x + y, p[-1], p[i % 2], p[:1], len(p), p + s, p * 2, 7 in p, bool(Empty())))
        out.append((p == (i, 7), (i, 7) != p, p < s, p == s, p._replace(y=i), tuple(p), max(p), isinstance(p, tuple)))
    return out


def named_keys(n):
    d = {(0, 7): 100}
    for i in range(n):  # expect: compiled
        d[Point(i % 3)] = d.get((i % 3, 7), 0) + 1
    return d


def marked(n):
    out = []
    for i in range(n):
        m = Marked(i, 1)
        m.note = i
        x, y = m
        out.append((m[0], m.x, x, y, Point(i, 1) == m, (i, 1) == m, m != (i, 1), vars(m)))
    return out


def assign_an_item(n):
    for i in range(n):  # expect: compiled
        p = Point(i)
        if i == 3:
            p.x = 1


def unpack_points(points):
    total = 0
    for p in points:  # expect: compiled
        x, y = p
        total += x + y + p[-1]
    return total


def compare_points(points):
    return [(p == (1, 2), p[-1], sum(v for v in p)) for p in points]  # expect: compiled


attempt(named_tuples, 3)
attempt(named_keys, 7)
attempt(marked, 3)
attempt(assign_an_item, 5)
attempt(unpack_points, [Point(1, 2), Span(3), (4, 5)] * 2)
attempt(compare_points, [Point(1, 2)] * 3 + [Point(2)])

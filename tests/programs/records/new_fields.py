"""Attributes that a loop gives to instances for the first time, whose order their dicts remember."""


class Point:
    weight = 1

    def __init__(self, x):
        self.x = x


class Slotted:
    __slots__ = ("x", "low", "high")

    def __init__(self, x):
        self.x = x


def bracket(points, stop):
    for p in points:  # expect: threads parallel
        if p.x % 2:
            p.low = p.x - 1
        p.high = p.x + 1 / (p.x - stop)
        p.low = p.high - 2


def weigh(points):
    for p in points:
        p.before = p.x
        p.weight += 1
        p.after = p.weight


def read_early(points):
    for p in points:  # expect: compiled
        if p.x != 700:
            p.twice = 2 * p.x
        p.x = p.twice


def many(points):
    for p in points:
        p.l = p.k = p.j = p.i = p.h = p.g = p.f = p.e = p.d = p.c = p.b = p.a = p.x


def show(points):
    print([vars(p) for p in points])


for stop in -1, 701:
    points = [Point(i) for i in range(1000)]
    points[698].high = 0.5
    try:
        bracket(points, stop)
    except ZeroDivisionError:
        print("stopped")
    show(points[697:703])

points = [Slotted(i) for i in range(1000)]
try:
    bracket(points, 701)
except ZeroDivisionError:
    print([(getattr(p, "low", None), getattr(p, "high", None)) for p in points[700:703]])
try:
    read_early(points)
except AttributeError:
    print(points[0].x, points[1].x)

for work in weigh, read_early, many:
    points = [Point(i) for i in range(1000)]
    try:
        work(points)
    except AttributeError as error:
        print(error)
    show(points[699:702])

"""Classes with a `__new__` or a metaclass of their own, and plain `object()`."""

from fractions import Fraction


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Interval:
    __slots__ = ("high", "low")

    def __new__(cls, low, high):
        if low > high:
            return None
        made = super().__new__(cls) if low % 2 else object.__new__(cls)
        made.low, made.high = low, high
        return made


def intervals(n):
    made = []
    for i in range(n):  # expect: compiled
        made.append(Interval(i % 9, 6))
    return [it and (it.low, it.high) for it in made[-9:]]


class Shape:
    def __new__(cls, size):
        return object.__new__(Square if size > 50 else cls)


class Square(Shape):
    def __init__(self, size):
        self.size = size


def subclasses(n):
    return [vars(it) for it in [Shape(i) for i in range(n)][49:53]]


class Pair(tuple):
    def __new__(cls, x):
        return object.__new__(cls) if x > 70 else tuple.__new__(cls, (x, x))


def wrong_base(n):
    return [Pair(i) for i in range(n)]


class Counted(type):
    made = 0

    def __call__(cls, x):
        Counted.made += 1
        return x + 1

    def __getitem__(cls, x):
        return 100 // x

    def __len__(cls):
        return 0


class Successor(metaclass=Counted):
    def __getitem__(self, x):
        return -1


def metaclasses(n):
    total = 0
    for i in range(n):
        total += Successor(i) + Successor[90 - i] + (1 if Successor else 2) + (type(Successor) is Counted)
    return total, Counted.made


def fractions(n):
    total = Fraction(0)
    for i in range(1, n):  # expect: compiled
        total += Fraction(i % 5, i % 7 + 1) * 2 - Fraction(1, 3)
    return total, total < 100


def sentinels(n):
    made = []
    for i in range(n):  # expect: compiled
        mark = object()
        made.append(mark if {0: 1}.get(i % 2, mark) is mark else None)
    return len(set(made)), type(made[1])


attempt(intervals, 100)
attempt(subclasses, 100)
attempt(wrong_base, 100)
attempt(metaclasses, 80)
attempt(metaclasses, 100)
attempt(fractions, 200)
attempt(sentinels, 100)

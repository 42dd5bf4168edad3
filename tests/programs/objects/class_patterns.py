"""`match` on classes."""

from collections import namedtuple


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Shape:
    __match_args__ = ("a", "b")

    def __init__(self, a, b=None):
        self.a = a
        if b is not None:
            self.b = b


class Square(Shape):
    @property
    def area(self):
        return 100 // self.a


Pair = namedtuple("Pair", "left right")


def describe(thing):
    match thing:
        case Square(area=25):
            return "square of 25"
        case Shape(0, b):
            return "flat", b
        case Shape(Shape(a), _):
            return "nested", a
        case Shape(a, b=b) if a == b:
            return "even"
        case Shape():
            return "shape"
        case Pair(1, right):
            return "pair", right
        case (left, right):
            return "two", left, right
        case bool(flag):
            return "flag", flag
        case int(x) | float(x):
            return "number", x
        case str(text):
            return "text", text
        case {"k": value}:
            return "mapping", value
        case dict() | set():
            return "table"
    return "other"


def made_here(n):
    out = []
    for i in range(1, n):
        out.append((describe(Square(i, 3)), describe(Shape(i % 2)), describe(Shape(0, i)), describe(Pair(i, 2))))
        out.append(
            (describe(Shape(Shape(i), 1)), describe({"k": i}), describe({i: i}), describe(i / 2), describe(i > 2))
        )
    return out


def given(things):
    return [describe(thing) for thing in things]  # expect: compiled


attempt(made_here, 5)
attempt(given, [Shape(0), Shape(0, 1), Square(4), Shape(2, 2), Pair(1, 2), Pair(2, 2), [1, 2], True, 1, "s", None] * 2)
attempt(given, [Shape(0, 1), Shape(1, 1), Shape(0), Square(0)])

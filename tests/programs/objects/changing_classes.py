"""Classes that change during a loop, or between its entries."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Numbered:
    made = 0
    everyone = []
    scale = 2

    def __init__(self):
        self.number = Numbered.made
        Numbered.made += 1
        self.everyone.append(self)

    @classmethod
    def twice(cls):
        return cls(), cls()

    @staticmethod
    def double(x):
        return 2 * x


class Renumbered(Numbered):
    scale = 3


def numbers(n):
    out = []
    for i in range(n):
        a, b = (Numbered if i % 2 else Renumbered).twice()
        a.scale += i
        out.append((a.number, b.made, a.scale, b.scale, a.double(i), type(b).__name__, type(a.twice()[0]).__name__))
    return out, len(Numbered.everyone)


def class_changes_later(n):
    out = []
    for i in range(n):  # expect: compiled
        out.append(Renumbered())
        total = out[0].scale + out[-1].scale
        if i == 3:
            Renumbered.scale = 50
        out[-1].total = total
    return [vars(it) for it in out]


attempt(numbers, 4)
attempt(class_changes_later, 6)


class Plain:
    def __init__(self, x):
        self.x = x

    def __add__(self, other):
        return self.x + other.x


def use_plain(kind):
    out = []
    for i in range(4):
        a = Plain(i)
        out.append((a.x, a + kind(1), bool(a), a == kind(i)))
    return out


attempt(use_plain, Plain)


class Eager(Plain):
    def __radd__(self, other):
        return "reflected"


attempt(use_plain, Eager)
Plain.__eq__ = lambda self, other: self.x == other.x
attempt(use_plain, Plain)
Plain.__len__ = lambda self: self.x
attempt(use_plain, Plain)
Plain.x = property(lambda self: self.y + 1, lambda self, x: setattr(self, "y", x))
attempt(use_plain, Plain)
del Plain.x
Plain.__init__.__code__ = (lambda self, x: setattr(self, "x", 2 * x)).__code__
attempt(use_plain, Plain)
Plain.__setattr__ = lambda self, name, value: object.__setattr__(self, name, value + 7)
attempt(use_plain, Plain)
Plain.__getattribute__ = lambda self, name: 5
attempt(use_plain, Plain)
del Plain.__getattribute__
Plain.__new__ = lambda cls, x: x
attempt(use_plain, Plain)

"""Initialisers that fail, give a value or are missing."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class ReturnsValue:
    def __init__(self, x):
        return x if x > 2 else None


class NoInit:
    pass


class Fails:
    def __init__(self, x):
        self.x = x
        KEPT.append(self)
        self.y = 6 // (3 - x)


class PassesOn:
    def __init__(self, x):
        super().__init__(*[x][: x // 3])


class Slotted:
    __slots__ = ("x", "y")

    def __init__(self, x):
        self.x = x
        if x == 3:
            self.z = x


class Generates:
    def __init__(self, x):
        yield x


class Lazy:
    def __init__(self, x):
        self.x = x

    def __getattr__(self, name):
        return name


def make(kind):
    count = 0
    for i in range(6):
        count += kind(i) is not None
    return count


def read_y(kind):
    out = []
    for i in range(3):
        out.append(kind(i).y)
    return out


KEPT = []
for kind in ReturnsValue, NoInit, Fails, PassesOn, Slotted, Generates, Lazy:
    attempt(make, kind)
    attempt(read_y, kind)
print([vars(it) for it in KEPT])

"""Attributes that a loop assigns on a class."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Counted:
    made = 0
    last = None

    def __init__(self):
        Counted.made += 1
        self.number = Counted.made

    @classmethod
    def note(cls, value):
        cls.last = value


class Child(Counted):
    pass


def numbering(n):
    total = 0
    for i in range(n):  # expect: compiled
        total += Counted().number
        Counted.note(i / 2)
    return total, Counted.made, Child.made, Counted().made, Counted.last


def through_an_instance(n):
    old, total = Counted(), 0
    for _ in range(n):
        total += Counted().made + old.made
    return total


def through_a_list(n):
    olds, total = [Counted(), Child()], 0
    for i in range(n):
        Counted.made += 2
        total += olds[i % 2].made
    return total


def through_a_subclass(n):
    total = 0
    for i in range(n):
        Counted.made += 1
        total += Child.made
        if i == 60:
            Child.made = -1000
    del Child.made
    return total


def by_name(n):
    total = 0
    for _ in range(n):
        made = Counted()
        total += getattr(made, "made", 0)
    return total


def by_pattern(n):
    total = 0
    for _ in range(n):
        match Counted():
            case Counted(made=made):
                total += made
    return total


def by_two_names(n, alias):
    total = 0
    for _ in range(n):
        alias.made += 1
        Counted.made += 10
        total += alias.made
    return total


def failing(n):
    try:
        for i in range(n):
            Counted.made = 100 // (70 - i)
    finally:
        print(Counted.made)


def to_a_method(n):
    for i in range(n):
        Counted.last = i if i < n - 1 else Counted.__init__
    return type(Counted().last).__name__


class Limits:
    most = 7
    rates = (0.5, 1.5)

    def __init__(self, i):
        self.row = [j for j in range(i % 3)]  # noqa: C416
        self.size = i % self.most


class Wider(Limits):
    most = 9.5


def constants(n, hidden):
    made, total = [], 0
    for i in range(n):  # expect: compiled
        made.append(Limits(i) if i % 2 else Wider(i))
        if i % 30 == 29:
            made[-1] = hidden
        total += made[i // 2].most * made[-1].rates[i % 2] + made[-1].size
    return total


def hiding(n):
    made, total = [], 0
    for i in range(n):
        made.append(Limits(i))
        if i > 60:
            made[i // 2].most = i
        total += made[i // 2].most
    return total


class Other:
    made = 5


for function in numbering, through_an_instance, through_a_list, through_a_subclass, by_name, by_pattern:
    attempt(function, 100)
attempt(by_two_names, 100, Other)
attempt(by_two_names, 100, Counted)
attempt(failing, 100)
attempt(to_a_method, 100)
hidden = Limits(3)
attempt(constants, 100, hidden)
hidden.most = 100
attempt(constants, 100, hidden)
Limits.most = 3
attempt(constants, 100, Limits(1))
attempt(hiding, 100)

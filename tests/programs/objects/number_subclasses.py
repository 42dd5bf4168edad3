"""A number on the left may accept an instance of a subclass of `int`."""


class Odd(int):
    def __radd__(self, other):
        return 77


ODD = Odd(3)


def after_floats(n):
    total = 0.5
    for _ in range(n):  # expect: compiled
        total = total + ODD
    return total


def after_bools(n):
    return [(i > 0) + ODD for i in range(n)]  # expect: compiled


def after_ints(n):
    return [i + ODD for i in range(n)]  # expect: compiled


print(after_floats(5), after_bools(3), after_ints(3))

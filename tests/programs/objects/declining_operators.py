"""Operators whose methods give `NotImplemented`, or something other than a bool."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Picky:
    def __init__(self, x):
        self.x = x

    def __add__(self, other):
        return Picky(self.x + 1) if self.x < 3 else NotImplemented

    def __iadd__(self, other):
        if self.x < 2:
            self.x += 1
            return self
        return NotImplemented

    def __rsub__(self, other):
        return other - self.x if self.x < 3 else NotImplemented

    def __eq__(self, other):
        return self.x % 2 if self.x < 3 else NotImplemented

    def __lt__(self, other):
        return [0] * self.x if self.x < 3 else NotImplemented

    def __mul__(self, other):
        return self.x if self.x < 3 else NotImplemented

    def __index__(self):
        return 2

    def __repr__(self):
        return f"Picky({self.x})"


class Willing:
    def __radd__(self, other):
        return "radd"

    def __eq__(self, other):
        return "eq"

    def __gt__(self, other):
        return ""

    def __rmul__(self, other):
        return "rmul"


def added(other):
    return [Picky(i) + other for i in range(5)]  # expect: compiled


def added_in_place(other):
    out = []
    for i in range(5):  # expect: compiled
        a = b = Picky(i)
        a += other
        out.append((a, a is b))
    return out


def subtracted_from(other):
    return [other - Picky(i) for i in range(5)]  # expect: compiled


def equal(other):
    return [(Picky(i) == other, Picky(i) != other, 1 if Picky(i) != other else 0) for i in range(5)]  # expect: compiled


def less(other):
    return [(Picky(i) < other, 1 if Picky(i) < other else 0, other > Picky(i)) for i in range(5)]  # expect: compiled


def times(other):
    return [Picky(i) * other for i in range(5)]  # expect: compiled


for other in 1, Willing(), Picky(4), Picky(1), None, [7]:
    for use in added, added_in_place, subtracted_from, equal, less, times:  # expect: compiled
        attempt(use, other)


class Row(list):
    def __iadd__(self, other):
        return NotImplemented

    def __mul__(self, other):
        return NotImplemented


def declining_list(row):
    out = []
    for i in range(3):
        same = row
        same += [i]
        out.append((type(same).__name__, same is row, len(row)))
    return out


attempt(declining_list, Row())

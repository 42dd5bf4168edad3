"""Subscripts, calls, lengths and truth that a class defines."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Window:
    def __init__(self, n):
        self.n = n
        self.log = []

    def __len__(self):
        return self.n

    def __getitem__(self, index):
        if isinstance(index, int) and index >= self.n:
            raise IndexError(index)
        return index

    def __setitem__(self, index, value):
        self.log.append((index, value))
        return 5

    def __delitem__(self, index):
        self.log.append(index)

    def __contains__(self, item):
        return item % 3

    def __call__(self, a, b=2, *rest):
        return a * b + len(rest)

    def __neg__(self):
        return Window(-self.n)

    def __abs__(self):
        return self

    def __invert__(self):
        return 6 // (self.n - 4)


class Truth:
    def __init__(self, value):
        self.value = value

    def __bool__(self):
        return self.value


def use_window(n):
    out = []
    for i in range(1, n):
        w = Window(i)
        w[0] += 4
        w[1, 2] = w[0:1]
        out.append((len(w), w[-1], i in w, i not in w, w(i), w(i, b=3), w(1, 2, 3), abs(w) is w, ~w, w.log, list(w)))
    return out


def lengths(values):
    return [len(Window(n)) for n in values]  # expect: compiled


def truths(kind, values):
    return [(not kind(v), bool(kind(v)), 1 if kind(v) else 0, (kind(v) or 5) == 5, all([kind(v)])) for v in values]


attempt(use_window, 4)
attempt(use_window, 6)
for values in [0, 1, 2], [1, True, False], [1, 0, -1], [1, 2**63], [1, 1.0], [True, None], [True, False]:
    attempt(lengths, values)
    attempt(truths, Window, values)
    attempt(truths, Truth, values)

"""A dict that a loop reaches in two ways, or whose class has a say."""

from collections import Counter, defaultdict


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__, *arguments)


def through_two_names(a, b):
    for i in range(12):  # expect: compiled
        a[i % 5] = b.get(i % 3, 0) + i
        b.pop(i % 4, None)
    return a, b, a is b


def rows_that_repeat(n):
    shared = {}
    rows = []
    for i in range(n):  # expect: compiled
        rows.append(shared if i % 2 else {})
        rows[-1][i] = i
    return rows, rows[1] is rows[3], rows[0] is rows[2]


def live_view(d):
    keys, values, items = d.keys(), d.values(), d.items()
    sizes = []
    for i in range(6):  # expect: compiled
        d[i] = i * i
        sizes.append((len(keys), i in keys, sum(values), (i, i) in items, bool(items)))
    return sizes, keys, values, items


def holds_itself(n):
    d = {}
    for i in range(n):  # expect: compiled
        d[i] = d
    return d, d[0] is d


def copies(n):
    d, kept = {0: [0]}, []
    for i in range(n):  # expect: compiled
        e = d.copy() if i % 3 == 0 else dict(d) if i % 3 == 1 else {**d}
        e[i + 1] = [i]
        e[0].append(i)
        kept.append(e)
    return d, kept


same = {1: 1}
attempt(through_two_names, same, same)
attempt(through_two_names, {1: 1}, {1: 1})
attempt(rows_that_repeat, 6)
attempt(live_view, {})
attempt(holds_itself, 4)
attempt(copies, 5)


class Holder:
    def __init__(self):
        self.x = 0


COUNT = 0


def through_vars(holder, attributes):
    for i in range(6):  # expect: compiled
        attributes["x"] += 1
        holder.x *= 2
    return holder.x, attributes


def through_globals(names):
    global COUNT
    for i in range(6):  # expect: compiled
        names["COUNT"] += 1
        COUNT *= 2
    return COUNT


def keywords(**named):
    for i in range(6):  # expect: compiled
        named["a"] += i
    return named


def with_keywords(n):
    out, d = [], {"a": 1}
    for i in range(n):
        d["a"] += 1
        out.append(keywords(**d))
    return out, d


holder = Holder()
attempt(through_vars, holder, vars(holder))
print(through_globals(globals()))
attempt(with_keywords, 3)


class Missing(dict):
    def __missing__(self, key):
        return -key


class Doubling(dict):
    def __setitem__(self, key, value):
        super().__setitem__(key, 2 * value)


class Tally(Counter):
    def __missing__(self, key):
        return 10


def bump(d):
    for i in range(8):  # expect: compiled
        d[i % 3] = d[i % 4] + 1
    return d


for table in Missing(), Doubling({0: 0, 1: 1, 2: 2, 3: 3}), Tally(), Counter(), defaultdict(lambda: 4), {}:
    try:
        print(dict(bump(table)))
    except KeyError:
        print("KeyError")

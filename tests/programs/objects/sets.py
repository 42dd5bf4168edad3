"""The operators, methods and displays of sets."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__, *arguments)


def set_algebra(n):
    a, b, out = {1, 2, 3}, set(), []
    for i in range(n):  # expect: compiled
        b.add(i * 3 % 7)
        alias = a
        a |= {i % 5}
        a -= {i % 3}
        out.append((sorted(a | b), sorted(a & b), sorted(a - b), sorted(a ^ b), alias is a))
        out.append((a.isdisjoint(b), a.issubset(b), a.issuperset([1]), a <= b, a == b, sorted(a.union("" * i))))
    return out


def with_itself(n):
    out = []
    for i in range(n):  # expect: compiled
        a = set(range(i))
        a |= a
        a.update(a)
        b = a & a
        a -= a
        out.append((a, sorted(b), b.isdisjoint(b)))
    return out


def frozen(n):
    out, f = [], frozenset([1])
    for i in range(n):  # expect: compiled
        old = f
        f |= {i}
        s = set(f)
        s.add(9)
        g = frozenset(s)
        s.discard(1)
        out.append((sorted(old), sorted(g), type(s | f).__name__, type(f | s).__name__, type(s & f).__name__))
        out.append((type(f.copy()).__name__, i in {1, 2, 3}))
    return out


def which_is_kept(n):
    out = []
    for i in range(n):  # expect: compiled
        a, b = {1, 2.0, i + 5}, {1.0, 2}
        out.append((sorted(a & b), sorted(b & a), sorted(a | b), sorted(b | a), sorted(a.intersection(b))))
    return out


def fresh_displays(n):
    out = []
    for i in range(n):  # expect: compiled
        s = {1, 2, 3}
        s.add(i)
        t = {*s, 7}
        u = {7, *s}
        v = {*s}
        v.discard(1)
        out.append((sorted(s), sorted(t), sorted(u), sorted(v)))
    return out


attempt(set_algebra, 8)
attempt(with_itself, 4)
attempt(frozen, 4)
attempt(which_is_kept, 3)
attempt(fresh_displays, 6)

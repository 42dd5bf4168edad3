"""Displays that unpack more than one dict or set."""


def merged(a, b):
    return [{**a, **b} for _ in range(3)]


def with_one_more(a):
    return [{**a, "k": i} for i in range(3)]


def united(s, t):
    return [sorted({*s, *t, i}) for i in range(3)]  # expect: compiled


def after_constants(s):
    return [sorted({1, 2, 3, *s}) for _ in range(3)]  # expect: compiled


print(merged({1: 1, 2: 1}, {2: 2, 3: 2}))
print(with_one_more({"a": 1}))
print(united({5}, {6}), after_constants({7}))

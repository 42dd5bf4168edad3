"""`dict.fromkeys`, on `dict` and on the classes that inherit it."""

from collections import OrderedDict, defaultdict


def distinct(n):
    total = 0
    for i in range(n):  # expect: compiled
        seen = list(dict.fromkeys([i % 3, i % 5, i % 7, 1]))
        counts = dict.fromkeys("abca", i)
        counts["b"] += 1
        total += seen[-1] * len(seen) + sum(counts.values()) + len(dict.fromkeys(j % 4 for j in range(i % 9)))
    return total


def shared(graph, n):
    for i in range(n):  # expect: compiled
        lists = dict.fromkeys(graph, [])  # noqa: RUF024
        lists["a"].append(i)
    return lists


def of(kind, sources):
    return [kind.fromkeys(source, 0.5) for source in sources][-2:]


print(distinct(400))
print(shared({"b": 1, "a": 2}, 300))
for kind in dict, OrderedDict, defaultdict:
    print(of(kind, [[1, 1.0, True, i] for i in range(200)]))
for last in [[]], 3:
    try:
        of(dict, [[1]] * 200 + [last])
    except TypeError as error:
        print(type(error).__name__, error.__traceback__.tb_next.tb_next)

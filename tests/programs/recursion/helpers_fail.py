"""When a recursive call overflows, raises or goes too deep, state and traceback are those of a loop in order."""

import sys


def factorial(n):
    return 1 if n == 0 else n * factorial(n - 1)


def ratio(n, d):
    return 100 // d if n == 0 else ratio(n - 1, d) + 1


def item(xs, i, n):
    return xs[i] if n == 0 else item(xs, i, n - 1)


def down(n):
    return 0 if n == 0 else down(n - 1) + 1


def forever(n):
    return forever(n + 1)


def factorials(out):
    for i in range(len(out)):  # expect: compiled
        out[i] = factorial(i // 8) % 1000003


def ratios(out):
    for i in range(len(out)):  # expect: compiled
        out[i] = ratio(4, 150 - i)


def items(out):
    xs = list(range(120))
    for i in range(len(out)):  # expect: compiled
        out[i] = item(xs, 60 - i, 3)


def depths(out):
    for i in range(len(out)):  # expect: compiled
        out[i] = down(i)


def endless(out):
    for i in range(len(out)):
        out[i] = forever(i) if i == 170 else i


def lines(error):
    found, entry = [], error.__traceback__
    while entry:
        found.append(entry.tb_lineno)
        entry = entry.tb_next
    return len(found), found[:3], found[-1]


sys.setrecursionlimit(160)
for run in factorials, ratios, items, depths, endless:
    out = [-1] * 200
    try:
        run(out)
    except (ZeroDivisionError, IndexError, RecursionError) as error:
        print(type(error).__name__, lines(error))
    print(run.__name__, out.count(-1), sum(out))


def deep(n):
    return [down(60_000 + i) for i in range(n)]  # expect: compiled


sys.setrecursionlimit(70_000)
print(deep(4))

"""Comprehensions that go straight into `len`, `sum`, `min` or `max`, beside ones whose items need the list."""
import math

N = 4000
log = []


def f(x):
    return (x * x + 7) % 1009


def rough(x):
    return (1e16, 0.1, -1e16, 3)[x % 4] * (x % 7)


class Loud(int):
    def __radd__(self, other):
        log.append("add")
        return other + 1

    def __del__(self):
        log.append("del")


def loud(x):
    if x > N - 3:
        log.append(x)
    return Loud(x) if x == 3000 else x


def attempt(work):
    try:
        print(work(), log)
    except Exception as error:
        print(type(error).__name__, error, log)
    log.clear()


print(sum([f(x) for x in range(N) if x % 3]))  # expect: threads parallel
print(len([(x, y) for x in range(90) for y in range(x) if f(x + y) % 2]))  # expect: threads parallel
print(max([f(x) for x in range(N)]), min([math.sin(x) for x in range(N)]))  # expect: threads parallel
print(sum([math.sqrt(x) for x in range(N)]))  # expect: threads parallel
print(sum([x * 0.1 + y for x in range(70) for y in range(70)]))
print([sum([rough(x + y) for x in range(y)]) for y in range(200)][::37])
print([max([f(x) for x in range(y)] or [-1]) for y in range(200)][::37])

attempt(lambda: sum([rough(x) for x in range(N)]))
attempt(lambda: sum([x if x < 3000 else rough(x) for x in range(N)]))
attempt(lambda: sum([x % 2 == 0 for x in range(N)]))
attempt(lambda: sum([2**52 + x if x < 3500 else rough(x) for x in range(N)]))
attempt(lambda: sum([x**6 for x in range(N)]))
attempt(lambda: sum([rough(x) if x < 3000 else 1j for x in range(N)]))
attempt(lambda: sum([rough(x) if x != 3000 else math.inf for x in range(N)]))
attempt(lambda: sum([(1.7e308, 9e291, -1.7e308)[x % 3] for x in range(N - 1)]))
attempt(lambda: sum([-0.0 for x in range(N)]))
attempt(lambda: sum([0.5 for x in range(N) if x < 0]))
attempt(lambda: max([x for x in range(N) if x < 0]))
attempt(lambda: max([x % 5 if x < 3000 else float(x % 5) for x in range(N)]))
attempt(lambda: min([math.nan if x % 2000 == 0 else -x * 1.0 for x in range(N)]))
attempt(lambda: min([x > 5 for x in range(N)]))
attempt(lambda: max([(f(x), x) for x in range(N)]))
attempt(lambda: sum([loud(x) for x in range(N)]))
attempt(lambda: len([loud(x) for x in range(N)]))
attempt(lambda: sum([None if x == 2000 else 1 // (x - 3000) for x in range(N)]))

sum = list
attempt(lambda: sum([f(x) for x in range(N)])[-2:])

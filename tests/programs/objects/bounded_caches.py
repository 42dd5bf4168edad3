"""An `lru_cache` with a bound keeps and drops the same results in compiled code."""

from functools import cache, lru_cache


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


def pattern(bound, n):
    calls = []

    @lru_cache(maxsize=bound)
    def square(x):
        calls.append(x)
        return x * x

    total = 0
    for i in range(n):  # expect: compiled
        total += square(i * i % 23) + square(i % 3)
    info = square.cache_info()
    return total, info, len(calls), calls[-9:], [square(x) for x in range(23)][-1], square.cache_info()


@lru_cache
def fib(n):
    return n if n < 2 else (fib(n - 1) + fib(n - 2)) % 1000


@lru_cache(maxsize=50)
def steps(n):
    return 0 if n == 1 else 1 + steps(n // 2 if n % 2 == 0 else 3 * n + 1)


def recursive(n):
    total = 0
    for i in range(1, n):  # expect: compiled
        total += fib(i * 37 % 200) + steps(i)
    return total, fib.cache_info(), steps.cache_info()


@lru_cache(maxsize=4)
def ratio(a, b=1):
    return a / b


def by_turns(n):
    infos = []
    for i in range(n):
        ratio(i % 5, 2)
        ratio(i % 2)
        ratio(float(i % 2))
        if i % 50 == 40:
            ratio(1, b=2)
        if i % 70 == 69:
            infos.append(ratio.cache_info())
        if i == 150:
            ratio.cache_clear()
    return infos


def failing(n):
    ratio.cache_clear()
    try:
        for i in range(n):
            ratio(i % 3, n - 1 - i // 3 * 3)
    finally:
        print(ratio.cache_info())


def returning(n):
    depth = [0]

    @lru_cache(maxsize=3)
    def again(x):
        depth[0] += 1
        return again(x) + 1 if depth[0] % 2 else depth[0]

    return [again(i % 4) + again(i % 4) for i in range(n)][-4:], again.cache_info()


class Grid:
    def __init__(self, size):
        self.size = size

    @lru_cache(maxsize=6)  # noqa: B019
    def area(self, margin):
        return (self.size - margin) ** 2

    @cache  # noqa: B019
    def name(self, text):
        return text * self.size


def methods(n):
    grids, total = [Grid(3), Grid(4)], 0
    for i in range(n):  # expect: compiled
        total += grids[i % 2].area(i // 7 % 5) + len(grids[i % 2].name("ab"))
    return total, Grid.area.cache_info(), Grid.name.cache_info()


class Noisy:
    def __init__(self, number):
        self.number = number

    def __del__(self):
        dropped.append(self.number)


def evicting(n):
    made, seen = lru_cache(maxsize=2)(lambda x: Noisy(x) if x % 25 == 0 else None), []
    for i in range(n):
        made(i)
        seen.append(len(dropped))
    return [seen.index(count) for count in range(4)]


dropped = []
for bound in 1, 2, 7, 100, None:
    attempt(pattern, bound, 300)
attempt(recursive, 300)
attempt(by_turns, 300)
attempt(failing, 100)
attempt(returning, 100)
attempt(methods, 200)
attempt(evicting, 100)

"""Pipelines that a builtin drains, so that the script has no loop of its own."""
import math
import operator
from functools import partial, reduce
from itertools import accumulate, chain, combinations, islice, permutations, product, starmap

N = 20_000
xs = list(range(N))


def f(x):
    return (x * x + 7) % 1009


def g(x):
    return x % 3 != 0


def scaled(by, x):
    return f(x) * by


total = 0


def counts(x):
    global total
    total = (total * 3 + x) % 1009
    return total


print(sum(map(f, filter(g, range(N)))))  # expect: threads parallel
print(sum(map(counts, filter(g, range(N)))))  # expect: compiled sequential
print(reduce(operator.xor, map(f, xs)))  # expect: threads parallel
print(reduce(lambda a, b: (a * a + b) % 1009, map(f, xs)))  # expect: compiled sequential
print(list(map(f, xs))[-1])  # expect: threads parallel
print(len(list(filter(g, xs))))  # expect: threads parallel
print(max(range(N), key=f))  # expect: threads parallel
print(min(map(f, xs), default=0))  # expect: threads parallel
print(sum(map(operator.mul, xs, xs)))  # expect: threads parallel
print(sum(map(math.sqrt, xs), 0.0))  # expect: threads parallel
print(sum(map(partial(scaled, 3), xs)))  # expect: threads parallel
print(sum(starmap(scaled, zip(xs, xs))))  # expect: threads parallel
print(sum(map(f, chain(xs, range(N)))))  # expect: threads parallel
print(sum(islice(map(f, xs), N // 2)))  # expect: threads parallel
print(all(map(lambda x: f(x) >= 0, xs)))  # expect: threads
print(sorted(map(f, xs))[N // 2])  # expect: threads parallel
print(math.prod(1 + 1 / (x * x + 1) for x in xs))  # expect: threads
print(sum(accumulate(map(f, xs))))  # expect: compiled
print(sum(f(a * b) for a, b in product(range(150), xs[:150])))  # expect: threads parallel
print(sum(f(a - b) for a, b in combinations(xs[:200], 2)))  # expect: threads parallel
print(max(f(p[0] * p[3] + p[6]) for p in permutations(range(7))))  # expect: threads parallel

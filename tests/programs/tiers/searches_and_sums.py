"""Searches keep Python's ties and NaNs, and float sums their order, wherever in the loop they are updated."""

import math

DATA = [(i * 2657 + 19) % 1009 for i in range(20000)]


def first_and_last(values, start):
    first, last, high, top = -1, -1, start, start
    for i, v in enumerate(values):  # expect: threads parallel
        if v > high:
            high, first = v, i
        if v >= top:
            top, last = v, i
    return first, last, high, top


def bounds(data):
    low, high = 10**9, -5
    for x in data:  # expect: threads parallel lanes
        low = min(low, x * x - 700 * x)
        if x > high:
            high = x
    return low, high


def two_ways(data):
    total, product = 0.0, 1.0
    for x in data:  # expect: threads parallel
        if x % 3:
            total += math.log(x) * 1e8
        else:
            total -= math.exp(-x / 100)
        for k in range(x % 4):
            total += 1 / (k + 3)
        product *= 1 + 1 / (x + 999)
    return total, product


def fed_back(data):
    total = 0.0
    for x in data:  # expect: compiled sequential
        if x % 3:
            total += math.log(x)
        else:
            total -= math.sin(total)
    return total


floats = [float(x) for x in DATA]
print(first_and_last(floats, -1.0), first_and_last(floats, math.nan), first_and_last(sorted(floats), 0.0))
print(first_and_last([math.nan if x % 7 == 0 else x / 2 for x in DATA], -math.inf))
print(first_and_last([[-1.0, -0.0, 0.0][x % 3] for x in DATA], -2.0), first_and_last(DATA, 0))
print(bounds(DATA), two_ways(DATA), fed_back(DATA))

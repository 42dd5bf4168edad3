"""Compiled code draws the same numbers, and leaves each generator where CPython does."""

import math
import random


def state(generator):
    return hash(generator.getstate()[1])


def darts(count):
    inside = 0
    for _ in range(count):  # expect: threads parallel
        x, y = random.random(), random.uniform(-1, 1)
        inside += x * x + y * y <= 1
    return inside


def walks(count, steps, generator):
    ends = []
    for _ in range(count):  # expect: threads parallel
        x = 0.0
        for _ in range(steps):
            x += math.cos(generator.random()) + generator.getrandbits(3)
        ends.append(x)
    return sum(ends)


def until(limit, generator):
    for i in range(10**6):
        if generator.random() > limit:
            return i


def fails(values, generator):
    for i in range(len(values)):
        values[i] = generator.random() / values[i]


def varied(count, generator):
    total = 0
    for i in range(count):  # expect: compiled
        total += generator.randint(1, 6) + generator.choice((1, 2, 3)) + generator.gauss(0, 1)
        total += generator.getrandbits(1 + i % 70) % 5
    return total


def two(count, first, second):
    return sum(first.random() - second.random() for _ in range(count))


def in_turn(count, generators, direct):
    total = 0.0
    for i in range(count):
        total += generators[i % 2].random() + direct.random()
    return total


def reseeded(count, generator):
    total = 0.0
    for i in range(count):
        total += generator.random()
        if i % 700 == 0:
            generator.seed(i)
    return total


random.seed(5)
for count in (0, 1, 155, 156, 157, 150_000):
    print(darts(count), state(random))
own, other = random.Random(6), random.Random(7)
print(walks(700, 31, own), state(own))
print(until(0.9999, own), state(own))
values = [1.0] * 5000 + [0.0] * 10
try:
    fails(values, own)
except ZeroDivisionError:
    print(sum(values), state(own))
print(varied(2000, own), state(own))
print(two(3000, own, other), two(3000, own, own), state(own), state(other))
print(in_turn(2000, [own, other], own), state(own), state(other))
print(reseeded(3000, own), state(own))

"""The variable that holds a generator of random numbers may change in a loop."""

import random


def swapped(n):
    a, b, total = random.Random(1), random.Random(2), 0
    for _ in range(n):
        total += a.randint(1, 6)
        a, b = b, a
    return total, a.random(), b.random()


def picked(n):
    generators = [random.Random(seed) for seed in range(3)]
    current, total = generators[0], 0.0
    for i in range(n):
        total += current.random()
        current = generators[i % 3]
    return total, [generator.random() for generator in generators]


print(swapped(20_000), picked(20_000))

"""A generator's outer range keeps its place, whatever else has been seen on its stack."""

import random

random.seed(1)
MAKERS = [
    lambda: random.choice([0, 1, True, 2**53]),
    lambda: random.choice([0.0, -1.5]),
    lambda: random.choice([1, 1.5, 2**70]),
    lambda: random.choice(["", "é"]),
    lambda: (random.choice([0.0, 1.0]), random.choice(["", "a"])),
    lambda: tuple(random.choice([0, 1, 1.0]) for _ in range(random.randrange(3))),
    lambda: random.choice([1, "a", b"a", None, (1,)]),
]


def count(*lists):
    return len(lists)


counts = set()
for _ in range(3):
    for make in MAKERS:
        for _ in range(40):
            counts.add(count(*([make() for _ in range(random.randrange(9))] for _ in range(2))))
print(counts)

"""Loops over instances that may be split, each beside a near twin that may not."""

import sys


class Particle:
    def __init__(self, x, v):
        self.x, self.v, self.hits, self.left = x, v, 0, None

    def move(self, dt):
        self.x += self.v * dt
        if self.x > 1.5:
            self.x, self.hits = 0.0, self.hits + 1

    @property
    def energy(self):
        return self.v * self.v / 2


def ring(n):
    ps = [Particle(i % 17 / 10, i % 5 / 4) for i in range(n)]
    for i, p in enumerate(ps):
        p.left = ps[i - 1]
    return ps


def show(ps):
    print(sum(p.x * (i % 7) for i, p in enumerate(ps)), sum(p.v for p in ps), sum(p.hits for p in ps))


def distinct(ps):
    for p in ps:  # expect: threads parallel
        p.move(0.5)


def listed_twice(ps):
    for p in ps:  # expect: compiled sequential
        p.move(0.5)


def other_field(ps):
    for p in ps:  # expect: threads parallel
        p.v = p.left.x - p.x


def same_field(ps):
    for p in ps:  # expect: compiled sequential
        p.x = p.left.x / 2 + p.v


def two_fields_of_one(ps, stop):
    for i, p in enumerate(ps):  # expect: threads parallel
        p.left.v = i / 8
        p.x = 1 / (i - stop)


def total(ps):
    return sum(p.energy for p in ps)


for work in distinct, other_field, same_field:
    ps = ring(3000)
    work(ps)
    show(ps)
print(total(ps))

ps = ring(3000)
ps[2500] = ps[7]
listed_twice(ps)
show(ps)

for stop in -1, 1, 1499, 1500, 2999:
    ps = ring(3000)
    sys.stdout.flush()  # Compiled code ends here, so the loop below takes the instances from the VM.
    try:
        two_fields_of_one(ps, stop)
    except ZeroDivisionError:
        print("stopped at", stop)
    show(ps)

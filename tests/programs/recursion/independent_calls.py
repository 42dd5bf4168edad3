"""Long calls in a row overlap if they need nothing from each other, and otherwise run as ever."""

import traceback


def steps(n):
    total = 0
    for start in range(1, n):
        total = total * 3 % 1000003
        while start != 1:
            start = start // 2 if start % 2 == 0 else 3 * start + 1
            total += 1
    return total


def orbit(x, n):
    trail = []
    while len(trail) < n:
        x = 3.9 * x * (1 - x)
        trail.append(x)
    return trail


def descend(values, zero):
    level, i = 0, 0
    while i < len(values):
        level = (level * 7 + 100 // (i - zero)) % 1009
        i += 1 + level % 2
    return level


def stir(values):
    i = 0
    while values[i] < 40:
        values[i] += 1
        i = (i + values[i]) % len(values)
    return i


def counting(n):
    global count
    while n > 1:
        n, count = n - 1 - count % 2, count + 1
    return count


def noisy(n):
    print("noisy", steps(n))
    while n > 9:
        n //= 3
    return n


def apart(n, x):
    first = steps(n)
    x, n = x / 2, n + 1
    trail = orbit(x, n)
    print(first, trail[-1], steps(n // 2) - steps(n // 3), x, n)


def in_one_expression(n):
    return max(steps(n), steps(n + 1), key=None) + 1


def chained(n):  # sequential
    first = steps(n) % 500
    return steps(first)


def fails(values, one, other):
    first = second = None
    try:
        first = descend(values, one)
        second = descend(values, other)
    except ZeroDivisionError as error:
        print([frame.lineno for frame in traceback.extract_tb(error.__traceback__)])
    return first, second


def on_one_list(values):  # sequential
    return stir(values), stir(values), descend(values, -1)


def through_a_global(n):  # sequential
    return counting(n), counting(n)


def with_output(n):  # sequential
    return noisy(n) + noisy(n + 1)


def outgrows(n):
    return steps(n), orbit(0.5, n)[-1], steps(n + 1) << 70


def settle(x):
    while x != 5:
        x = (x + 2) % 1000
    return x


def same(values):
    i = 0
    while i < len(values):
        i += 1 + values[i] % 2
    return values


def never_reached(values, zero, start):
    return descend(values, zero), settle(start)


def changed_between(values):
    first = same(values)
    values.append(1)
    second = same(values)
    return first is second is values, len(first)


def fails_between(n, zero):
    stage = 1
    first = steps(n)
    stage = 2
    stage += 1 // zero
    return first, steps(n + 1), stage


class Mortal:
    def __del__(self):
        print("gone")


def drops_between(n, held):
    first = steps(n)
    held = None
    second = steps(n + 1)
    print(first, second, held)


count = 0
apart(900, 0.7)
apart(3, 1)
print(in_one_expression(700), chained(400))
print([fails([0] * 5000, one, other) for one, other in [(-1, -2), (-1, 0), (0, 0)]])
values = [0] * 50
print(on_one_list(values), sum(values))
print(through_a_global(5000), count, with_output(300), outgrows(200))
for zero, start in (-1, 1), (0, 0):
    try:
        print(never_reached([0] * 5000, zero, start), changed_between(values))
    except ZeroDivisionError:
        print("the endless call was cancelled")
    try:
        print(fails_between(300, zero))
    except ZeroDivisionError as error:
        print(sorted(error.__traceback__.tb_next.tb_frame.f_locals.items()))
    drops_between(300, Mortal())

"""Loops stay parallel when they call recursive functions of numbers, tuples and None."""

import math


def gcd(a, b):
    return a if b == 0 else gcd(b, a % b)


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def bezout(a, b):
    if b == 0:
        return a, 1, 0
    g, x, y = bezout(b, a % b)
    return g, y, x - a // b * y


def harmonic(n):
    return 0 if n == 0 else 1 / n + harmonic(n - 1)


def factor(n, k=2):
    if k * k > n:
        return None
    return k if n % k == 0 else factor(n, k=k + 1)


def area(f, a, b, depth):
    if depth == 0:
        return (b - a) * f((a + b) / 2)
    return area(f, a, (a + b) / 2, depth - 1) + area(f, (a + b) / 2, b, depth - 1)


def double(x, times):
    return x if times == 0 else double(x + x, times - 1)


def nothing(n):
    if n:
        nothing(n - 1)


def many(n, a, b, c, d, e, f, g, x, y, flag):
    if n == 0:
        return flag, y, x, g, f, e, d, c
    return many(n - 1, b, c, d, e, f, g, a, y, x / 2, not flag)


def numbers(n):
    out = [None] * n
    for i in range(n):  # expect: threads parallel
        out[i] = gcd(i * 360, 5040), is_even(i % 50), bezout(i, 77), nothing(i % 5)
    return out


def mixed(n):
    out = []
    for i in range(n):  # expect: threads parallel
        out.append((harmonic(i % 9), factor(i), double(i, i % 4), double(i / 3, 3), area(math.sin, 0.0, i / 7, 3)))
    return out


def wide(n):
    return [many(i % 11, 1, 2, 3, 4, 5, 6, i, 0.5, i / 4, True) for i in range(n)]  # expect: threads parallel


for rows in numbers(400), mixed(400), wide(400):
    print(rows[:4], rows[-1], sum(map(ord, repr(rows))))

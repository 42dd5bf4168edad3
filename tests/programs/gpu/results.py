"""Reductions, last values and logs come back as the loop would have left them."""

import zlib

NUMBERS = [n * 2654435761 % 1000003 - 500000 for n in range(3000)]
ROWS = [[(i * 7 + j) % 13 / 3 for j in range(i % 9 + 1)] for i in range(200)]


def show(name, *values):
    print(name, *(zlib.crc32(repr(value).encode()) if isinstance(value, list) else value for value in values))


def reductions(numbers):
    total, least, most, mixed, common, found = 5, 0, 0, 0, -1, 0
    for n in numbers:  # expect: gpu
        total += n
        least, most = min(least, n), max(most, n)
        mixed ^= n
        common &= n | 0xFF00
        if n % 997 == 0:
            found = n
    show("reductions", total, least, most, mixed, common, found, n)


def too_large(numbers):
    total = 0
    for n in numbers:
        total += 2**53 + n
    show("too large", total)


def pairs(numbers):
    count, close, total = 0, [], 0.0
    for i in range(150):  # expect: gpu
        for j in range(i):
            count += 1
            total += numbers[i] / (numbers[j] + 0.5)
            if abs(numbers[i] - numbers[j]) < 9000:
                close.append((i, j, i % 2 == 0))
    show("pairs", count, close, total)


def twice(numbers):
    out = []
    for n in numbers:  # expect: gpu
        out.append(n * 0.1)
        if n > 0:
            out.append(n / 7)
    show("twice", out)


def rows(table):
    chosen = table[0]
    for row in table:  # expect: gpu
        for j in range(len(row)):
            row[j] = row[j] * 1.1 + j
        if len(row) == 3:
            chosen = row
    show("rows", table, chosen is table[191], row is table[-1], j)


def after_an_error(numbers):
    """The iteration after the one that raises would never end."""
    steps = []
    try:
        for n in numbers:
            count = 100 // (n - 5)
            while n != 1:
                n = 3 * n + 1 if n % 2 else n // 2
                count += 1
            steps.append(count)
    except ZeroDivisionError:
        show("after an error", steps)


reductions(NUMBERS)
too_large(NUMBERS)
pairs(NUMBERS)
twice(NUMBERS)
rows(ROWS)
after_an_error([*range(6, 90), 5, 0, 7])


def blanks(n):
    nones, empties = [], []
    for _ in range(n):  # expect: gpu
        nones.append(None)
        empties.append(())
    return nones, empties


print(blanks(5))

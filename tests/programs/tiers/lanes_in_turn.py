"""Loops whose lanes count into one list, append several items, search, or wrap around."""

import math


def histogram(values, bins):
    counts = [0] * bins
    for x in values:  # expect: threads lanes
        if x >= 0.1:
            counts[int(x * bins)] += 1
    return counts


def weights(values, bins):
    totals = [-0.0] * bins
    for i in range(len(values)):
        if values[i] > 0.3:
            totals[i * i % bins] += values[i] * 1e10 + 1 / 3
    return totals


def all_weights(values):
    return [weights(values, bins) for bins in range(1, 40)]


def pixels(n):
    out = bytearray()
    for i in range(n):  # expect: threads parallel
        if i % 7:
            out.extend((i & 255, int(math.sqrt(i)), i // 100))
    return out


def least_factor(n):
    d = 2
    while d * d <= n:
        if n % d == 0:
            return d
        d += 1
    return n


def factors(first, count):
    return [least_factor(n) for n in range(first, first + count)]  # expect: threads parallel


def position(values, wanted, start):
    index = -1
    for index in range(start, len(values)):
        if values[index] > wanted and values[index + 1] < 0.5:
            break
    return index


def positions(values, limit, count):
    return [position(values, limit + k / count / 50, k % 40) for k in range(count)]


def ring(old, new, shift):
    n = len(old)
    for i in range(n):  # expect: threads parallel
        new[(i + 5) % n] = old[(i - shift) % n] + old[i - 1] * old[min(i + 2, n - 1)]
    return new


def reciprocals(table, offset):
    for i in range(len(table)):
        row = table[i]
        for j in range(len(row)):
            row[j] = 1.0 / (offset + j - i)
    return table


def transposed(flat, out, n):
    for i in range(n):
        for j in range(n):
            out[i * n + j] = flat[j * n + i] + 1.0
    return out


def show(function, *arguments):
    try:
        result = function(*arguments)
    except (IndexError, ValueError, ZeroDivisionError) as error:
        result = type(error).__name__, arguments
    print(function.__name__, int.from_bytes(repr(result).encode()) % 1000000007)


values = [i * 7919 % 10007 / 10007 for i in range(6000)]
for bins in (1, 3, 500):
    show(histogram, values, bins)
show(histogram, [*values, 1.0, *values], 9)
show(all_weights, values[:900])
show(pixels, 20000)
show(pixels, 30000)
show(factors, 0, 5000)
show(factors, 10**9, 300)
show(positions, values[:700], 0.97, 600)
show(positions, [*values[:300], 2.0], 0.99, 600)
for shift in (1, -3, 7000):
    show(ring, values, [0.0] * len(values), shift)
for offset in (300, -400, 150):
    show(reciprocals, [[0.0] * 200 for _ in range(300)], offset)
show(reciprocals, [[0.0] * 200 for _ in range(200)] + [(1.0,) * 0], 1000)
show(transposed, values, [0.0] * 77**2, 77)
show(transposed, values, [0.0] * 80**2, 80)

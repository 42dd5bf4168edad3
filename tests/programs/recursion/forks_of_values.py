"""Calls that need nothing from each other overlap, and their results are combined in program order."""

import math


def fib(n):  # expect: threads parallel
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def area(f, a, b, depth):  # expect: threads parallel
    middle = (a + b) / 2
    whole = (f(a) + f(b)) * (b - a) / 2
    halves = (f(a) + 2 * f(middle) + f(b)) * (b - a) / 4
    if depth == 0 or abs(whole - halves) < 1e-7:
        return halves
    return area(f, a, middle, depth - 1) + area(f, middle, b, depth - 1)


def partitions(n, largest):  # expect: threads parallel
    if n == 0:
        return 1
    total = 0
    for part in range(min(n, largest), 0, -1):
        total = total * 3 % 1000003 + partitions(n - part, part)
    return total


def merge(left, right):
    merged = []
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    return merged + left[i:] + right[j:]


def merge_sort(items):  # expect: threads parallel
    if len(items) <= 1:
        return items
    middle = len(items) // 2
    return merge(merge_sort(items[:middle]), merge_sort(items[middle:]))


def quicksort(items):  # expect: threads parallel
    if len(items) <= 1:
        return items
    smaller = [x for x in items[1:] if x < items[0]]
    larger = [x for x in items[1:] if x >= items[0]]
    return quicksort(smaller) + [items[0]] + quicksort(larger)


def orders(placed, n):  # expect: threads parallel
    if len(placed) == n:
        return [placed]
    found = []
    for item in range(n):
        if item not in placed:
            found.extend(orders(placed + [item], n))
    return found


def reaches(weights, index, wanted):  # expect: threads parallel
    if wanted <= 0 or index == len(weights):
        return wanted == 0
    return reaches(weights, index + 1, wanted - weights[index]) or reaches(weights, index + 1, wanted)


def minimax(seed, depth):  # expect: threads parallel
    if depth == 0:
        return seed % 201 - 100, seed
    best = (-1000, 0)
    for move in range(3):
        score, leaf = minimax((seed * 48271 + move) % 2147483647, depth - 1)
        if -score > best[0]:
            best = (-score, leaf)
    return best


def determinant(rows):  # expect: compiled
    if len(rows) == 1:
        return rows[0][0]
    return sum(
        (1 - j % 2 * 2) * rows[0][j] * determinant([row[:j] + row[j + 1 :] for row in rows[1:]])
        for j in range(len(rows))
    )


def distance(a, b):  # expect: compiled
    if not a or not b:
        return len(a) + len(b)
    return min(distance(a[1:], b) + 1, distance(a, b[1:]) + 1, distance(a[1:], b[1:]) + (a[0] != b[0]))


def same_list(items, n):
    """A call may give back the very list that it was handed."""
    if n == 0:
        return items
    first, second = items[:], items[:]
    same_list(first, n - 1)
    same_list(second, n - 1).append(n)
    items.append(len(second))
    return items


def ackermann(m, n):  # expect: native sequential
    if m == 0:
        return n + 1
    return ackermann(m - 1, 1 if n == 0 else ackermann(m, n - 1))


def within(size):
    def paths(x, y):  # expect: threads parallel
        return 1 if size in (x, y) else paths(x + 1, y) + paths(x, y + 1)

    return paths(0, 0)


choose = lambda n, k: 1 if k in (0, n) else choose(n - 1, k - 1) + choose(n - 1, k)  # expect: threads parallel

numbers = [i * 7919 % 1009 / 8 for i in range(3000)]
print(fib(21), area(lambda x: math.sin(1 / x), 0.02, 3.0, 14), partitions(24, 24))
print(merge_sort(numbers) == sorted(numbers), quicksort(numbers[:900]) == sorted(numbers[:900]))
print([math.copysign(1, x) for x in merge_sort([0.0, -0.0, 1.0, -0.0, 0.0] * 8)])
print(orders([], 6)[::97], minimax(1, 8))
print(reaches([2 * i + 40 for i in range(14)], 0, 371), reaches([2 * i + 40 for i in range(14)], 0, 372))
print(determinant([[(i * j * j + i + 3 * j * i * i) % 11 for j in range(6)] for i in range(6)]))
print(distance("kitten", "s"), distance("é", "flaw"), distance("flaw", "lawn"))
print(same_list([], 7), ackermann(2, 50), within(8), choose(16, 7))

"""Each kind of data and of result that a loop or a recursion can have on another rank."""

import cmath
import math
import zlib
from array import array

import numpy as np


class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y


def check(value):
    print(zlib.crc32(repr(value).encode()))


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def merge_sort(items):
    if len(items) < 2:
        return items
    left, right = merge_sort(items[: len(items) // 2]), merge_sort(items[len(items) // 2 :])
    merged, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    return merged + left[i:] + right[j:]


def place(board, row, found):
    if row == len(board):
        found.append(tuple(board))
        return
    for column in range(len(board)):
        if all(board[r] != column and abs(board[r] - column) != row - r for r in range(row)):
            board[row] = column
            place(board, row + 1, found)


def visit(seen, depth, position):
    """Each branch reads what earlier ones have left."""
    if depth == 0:
        seen[position % len(seen)] += 1
        return seen[position * 7 % len(seen)]
    return visit(seen, depth - 1, 2 * position) + visit(seen, depth - 1, 2 * position + 1)


def fill(cells, low, high):
    if high - low == 1:
        cells[low] = fib(low % 12)
    else:
        fill(cells, low, (low + high) // 2)
        fill(cells, (low + high) // 2, high)


def rows(n):
    a = [[(i * j) % 7 / 3 for j in range(n)] for i in range(n)]
    c = [[0.0] * n for _ in range(n)]
    for i in range(n):
        for j in range(n):
            for k in range(n):
                c[i][j] += a[i][k] * a[k][j]
    return c


def scattered(n):
    order, out, small = [i * 7919 % n for i in range(n)], [-1] * n, array("b", bytes(n))
    for i in range(n):
        out[order[i]] = i
    for i in range(0, n, 3):
        if i % 5:
            small[i] = i % 100
    return out, small


def views(n):
    whole = np.arange(2.0 * n)
    low, high = whole[:n], whole[n:]
    for i in range(n):
        low[i] = high[i] * 2
        high[i] = low[i] + whole[i]
    return whole.tolist()


def folds(xs):
    total, count, best, counts = 0.0, 0, -1.0, [0] * 10
    for x in xs:
        total += math.sin(x)
        count += x > 0.5
        best = max(best, x)
    for x in xs:
        counts[int(x * 10)] += 1
    return total, count, best, counts


def prints_and_fails(n):
    out = [0] * n
    try:
        for i in range(n):
            if i % 4000 == 0:
                print("at", i)
            out[i] = 100 // (n - 700 - i)
    except ZeroDivisionError:
        return out


def main():
    n = 30_011
    xs = [i * 0.618 % 1 for i in range(n)]
    names, points = {f"k{i}": i for i in range(100)}, [Point(x, 1.0) for x in xs]
    for point in points:
        point.y += point.x
    check([rows(40), scattered(n), views(n), folds(xs), prints_and_fails(n), [point.y for point in points]])
    check([f"{i}:{names[f'k{i % 100}']}" for i in range(n)])
    check([cmath.exp(1j * x) for x in xs])
    check([3 ** (i % 90) for i in range(n)])
    chosen = [point for point in points if point.x < 0.01]
    print(len(chosen), chosen[-1] is [point for point in points[-200:] if point.x < 0.01][-1])
    nans = [x * math.inf - math.inf for x in xs]
    print(nans.count(nans[0]), nans.index(nans[-1]))
    found, seen, cells = [], [0] * 50, [-1] * 3000
    fill(cells, 0, len(cells))
    check([cells, visit(seen, 14, 0), seen])
    place([-1] * 8, 0, found)
    check([[fib(k % 16) for k in range(3000)], fib(27), merge_sort(xs), found])


main()

"""Recursive functions that change dicts, sets and deques, and fail halfway."""

from collections import deque


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__, *arguments)


def paths(row, column, memo):
    if row == 0 or column == 0:
        return 1
    if (row, column) not in memo:
        memo[row, column] = paths(row - 1, column, memo) + paths(row, column - 1, memo)
    return memo[row, column]


def fibonacci(n, memo={}):
    if n in memo:
        return memo[n]
    memo[n] = result = n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
    return result


def queens(row, n, columns, rising, falling):
    if row == n:
        return 1
    total = 0
    for c in range(n):  # expect: compiled
        if c not in columns and row + c not in rising and row - c not in falling:
            columns.add(c), rising.add(row + c), falling.add(row - c)
            total += queens(row + 1, n, columns, rising, falling)
            columns.remove(c), rising.remove(row + c), falling.discard(row - c)
    return total


def churn(depth, d, q):
    if depth == 0:
        return 100 // (len(d) - 41)
    d[len(q)] = depth
    q.append(depth)
    if depth % 3 == 0:
        d.pop(len(q) - 2, 0)
        q.appendleft(q.pop())
    return churn(depth - 1, d, q) + churn(depth - 1, d, q)


table = {}
print(paths(36, 36, table), len(table), sum(table.values()), list(table)[::200])
print(fibonacci(120), list(fibonacci.__defaults__[0])[:9])
print(queens(0, 6, set(), set(), set()))
attempt(churn, 7, {}, deque())

"""Deques with and without a limit."""

from collections import deque


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__, *arguments)


def bounded(limit):
    q, out = deque([1, 2, 3], limit), []
    for i in range(14):  # expect: compiled
        if i % 3:
            q.append(i)
        else:
            q.appendleft(i)
        if i % 5 == 0 and len(q) < 12:
            q.extend(q)
        q.rotate(i - 6)
        out.append((list(q), 3 in q, q.copy()))
    return q, out


def indexes(q):
    total = 0
    for i in range(-len(q), 20):  # expect: compiled
        total += q[i]
        q[i] = total
    return total


def drain(q):
    for i in range(20):  # expect: compiled
        q.popleft() if i % 2 else q.pop()


def other_methods(n):
    q, out = deque(), []
    for i in range(n):
        q.extendleft([i, -i])
        q += [i]
        q.reverse()
        q.remove(i)
        out.append((q.count(0), list(reversed(q)), q.maxlen, sum(q), max(q), sorted(q), q == q.copy()))
    return out


for limit in None, 0, 1, 8, 9, -1, True:
    attempt(bounded, limit)
attempt(indexes, deque(range(5)))
attempt(drain, deque(range(5)))
attempt(other_methods, 4)

"""Linear recursion keeps Python's order of effects and errors, its tracebacks, identities and limit on depth."""

import sys
import traceback

calls, log = 0, []


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except RecursionError:
        print(function.__name__, "went too deep")
    except Exception as error:
        frames = list(traceback.walk_tb(error.__traceback__))
        print(function.__name__, type(error).__name__, len(frames), frames[-1][1], frames[-1][0].f_locals)


def inverses(xs):
    return [] if not xs else [60 // xs[0]] + inverses(xs[1:])


def inverses_late(xs):
    return [] if not xs else inverses_late(xs[1:]) + [60 // xs[0]]


def halvings(x):
    steps = 60 // (x - 7) * 0
    while x != 1:
        x, steps = x // 2, steps + 1
    return steps


def all_halvings(xs):
    return halvings(xs[0]) + all_halvings(xs[1:]) if xs else 0


def counted(xs):
    global calls
    calls += 1
    return calls * 60 // xs[0] + counted(xs[1:]) - calls if xs else 0


def logged(xs):
    if xs:
        log.append(xs[0])
        logged(xs[1:])
        log.append(-xs[0])


def overwrites(xs):
    if len(xs) < 2:
        return xs
    xs[1] += xs[0]
    return [xs[0]] + overwrites(xs[1:])


def tails(xs):
    return [xs, xs] + tails(xs[1:]) if xs else []


def joined(xs, ys):
    return [xs[0]] + joined(xs[1:], ys) if xs else ys


def history(xs, done, every):
    return history(xs[1:], done + [xs[0]], every + [done]) if xs else every


def factorial(n):
    return 1 if n == 0 else n * factorial(n - 1)


def length(xs):
    return 1 + length(xs[1:]) if xs else 0


def branches(n):
    return 0 if n <= 0 else branches(n - 1) + branches(0) + 1


def then_branches(n, more):
    return then_branches(n - 1, more) if n else branches(more)


def deepest(function):
    """How far below the limit the deepest call that succeeds is."""
    for depth in range(290, 310):
        try:
            function(depth)
        except RecursionError:
            return depth - deepest_plain()


def deepest_plain():
    try:
        return deepest_plain() + 1
    except RecursionError:
        return 0


numbers = list(range(8, 108))
faulty = numbers[:60] + [0] + numbers[:20] + [None, 0, 5]
for _ in range(2):
    attempt(inverses, faulty[55:])
    attempt(inverses_late, faulty[55:])
    # The recursion raises at 7, and never gets to 0, on which it would not end.
    attempt(all_halvings, numbers + [7] + [0] * 30)
    attempt(counted, numbers)
    attempt(counted, faulty)
    attempt(logged, numbers[:9])
    attempt(overwrites, numbers[:9])
    attempt(factorial, 30)
    attempt(factorial, -1)
    print(calls, log, numbers[:3])

every = tails(numbers)
print(every[0] is numbers, every[2] is every[3], every[2] is every[4], len(every))
print([joined(numbers[:count], log) is log for count in (3, 0, 1, 0)])
print(history(numbers[:5], [], []))

sys.setrecursionlimit(300)
print(deepest(lambda depth: length([1] * depth)), deepest(lambda depth: then_branches(150, depth - 150)))

"""Loops of which only a part is a recurrence, beside near twins in which all of it is."""
import math
import zlib

N = 3000


def digest(value):
    return zlib.crc32(repr(value).encode())


def solve(mean):
    x = mean
    for _ in range(4):
        x -= (x - 0.5 * math.sin(x) - mean) / (1.0 - 0.5 * math.cos(x))
    return x


def through_memory(xs, smooth, out):
    for i in range(1, len(xs)):  # expect: threads sequential
        smooth[i] = 0.7 * smooth[i - 1] + 0.3 * xs[i]
        out[i] = solve(smooth[i])
    return digest(smooth), digest(out)


def feeds_back(xs, smooth):
    for i in range(1, len(xs)):  # expect: native sequential
        smooth[i] = solve(0.7 * smooth[i - 1] + 0.3 * xs[i])
    return digest(smooth)


def maybe_feeds_back(xs, smooth, out, earlier):
    for i in range(1, len(xs)):  # expect: sequential
        smooth[i] = 0.7 * smooth[i - 1] + 0.3 * earlier[i - 1] + xs[i]
        out[i] = solve(smooth[i])
    return digest(smooth), digest(out)


def through_a_variable(state):
    """It also has a float sum, a count, a variable that few iterations assign, and appends."""
    total, hits, last, kept = 0.0, 0, -1.0, []
    for i in range(N):  # expect: threads sequential
        state = (state * 1103515245 + 12345) % 2147483648
        x = solve(state / 1e9)
        total += x
        if x > 2.0:
            hits += 1
            last = x + i
            kept.append(state)
    return state, total, hits, last, digest(kept)


def both_sides(xs, out):
    level, rising = 0.0, False
    for i, x in enumerate(xs):  # expect: threads sequential
        y = solve(x)
        if y > level:
            level, rising = 0.5 * (level + y), not rising
        else:
            level -= 0.125
        out[i] = solve(level) + y if rising else y
    return level, rising, digest(out)


def running_total(xs, totals):
    for i in range(1, len(xs)):  # expect: threads sequential
        totals[i] = totals[i - 1] + solve(xs[i])
    return digest(totals)


def raises(xs, ys, smooth, out):
    level = 1.0
    try:
        for i in range(1, len(xs)):
            level = 0.5 * level + 1.0 / xs[i]
            smooth[i] = 0.5 * smooth[i - 1] + level
            out[i] = solve(smooth[i]) / ys[i]
    except (ZeroDivisionError, IndexError) as error:
        print(type(error).__name__, i)
    return level, digest(smooth), digest(out)


def grows(out):
    n = 1
    for i in range(len(out)):
        n += n // 40 + 1
        out[i] = solve(n % 100 / 10)
    return n, digest(out)


def fresh():
    return [0.0] * N


xs = [1.0 + i * i % 601 / 100 for i in range(N)]
print(through_memory(xs, fresh(), fresh()), feeds_back(xs, fresh()))
out = fresh()
print(maybe_feeds_back(xs, fresh(), fresh(), fresh()), maybe_feeds_back(xs, fresh(), out, out))
print(through_a_variable(7), both_sides(xs, fresh()), running_total(xs, fresh()))

holed = [*xs[:1777], 0.0, *xs[1778:]]
for first, second in ((holed, xs), (xs, holed), (xs, xs[:2100])):
    print(raises(first, second, fresh(), fresh()))
print(grows(fresh()))

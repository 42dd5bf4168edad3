"""Lists that are only accumulated into get a copy for each chunk. Near twins that also read them do not."""

import math

DATA = [(i * 2657 + 19) % 88801 for i in range(9000)]


def histogram(data):
    counts, balance = [0] * 64, [5] * 16
    for x in data:  # expect: threads parallel
        counts[x % 64] += 1
        balance[x % 16] -= x - 44000
    return counts, balance


def extremes(data):
    low, high, bits, flips = [10**9] * 8, [0] * 8, [0] * 8, [1] * 8
    for x in data:  # expect: threads parallel
        b = x % 8
        low[b] = min(low[b], x)
        if x > high[b]:
            high[b] = x
        bits[b] |= 1 << x % 41
        flips[b] ^= x
    return low, high, bits, flips


def float_peaks(values):
    peaks = [-math.inf, math.nan, -1.0, -0.0]
    for i, v in enumerate(values):  # expect: threads parallel
        if v > peaks[i % 4]:
            peaks[i % 4] = v
    return peaks


def weighted(data):
    sums = [0.1] * 5
    for x in data:  # expect: threads parallel
        sums[x % 5] += math.sqrt(x) * 1e10 ** (x % 3)
        sums[x % 4] -= 1e19 / (x + 1)
    return sums


def rows(grid):
    counts = [0] * 7
    for row in grid:  # expect: threads parallel
        for x in row:
            counts[x % 7] += 1
    return counts


def ranks(data):
    counts, out = [0] * 64, [0] * len(data)
    for i, x in enumerate(data):  # expect: compiled sequential
        counts[x % 64] += 1
        out[i] = counts[x % 64]
    return sum(i * rank for i, rank in enumerate(out))


def moved(data):
    counts = [1] * 64
    for x in data:  # expect: compiled sequential
        counts[x % 64] = counts[x % 63] + 1
    return counts


def records(data):
    high, count = [0] * 8, 0
    for x in data:  # expect: compiled sequential
        if x > high[x % 8]:
            high[x % 8] = x
            count += 1
    return high, count


def lost_update(data):
    counts = [0] * 4
    for x in data:  # expect: compiled sequential
        old = counts[x % 4]
        counts[x % 3] += 2
        counts[x % 4] = old + 1
    return counts


def aliased(counts, weights, data):
    for x in data:  # expect: compiled sequential
        counts[x % 8] += weights[x % 5] % 3
    return counts


def overflowing(start, data):
    sums = [start] * 4
    for x in data:
        sums[x % 4] += x
    return sums


def out_of_range(data):
    counts, done = [0] * 64, []
    try:
        for x in data:
            done.append(x)
            counts[x % 64 if x >= 0 else 64] += 1
    except IndexError:
        print("stopped after", len(done))
    return counts


print(histogram(DATA), extremes(DATA), weighted(DATA), sep="\n")
print(float_peaks([[-5.0, math.nan, -0.0, 0.0, -2.5][x % 5] for x in DATA]))
print(rows([DATA[i : i + 30] for i in range(0, 9000, 30)]))
print(ranks(DATA), moved(DATA), records(DATA), lost_update(DATA), sep="\n")
both = list(range(1, 9))
print(aliased(both, both, DATA))
print(overflowing(2**63 - 60_000_000, DATA), overflowing(2**62, DATA))
print(out_of_range([*DATA[:7000], -1, *DATA[7000:]]))

"""Arrays that are only accumulated into: sums wrap around, and warn, just where they would in order."""

import warnings

import numpy as np

KEYS = np.array([(i * 2657 + 19) % 88801 for i in range(6000)])


def tally(keys):
    counts, grid, seen = np.zeros(32, np.int32), np.zeros((4, 7), np.int64), np.zeros(16, np.uint8)
    top, weights = np.zeros(8, np.int64), np.zeros(8)
    for i in range(len(keys)):  # expect: threads parallel
        k = keys[i]
        counts[k % 32] += 1
        grid[k % 4, k % 7] += k
        seen[k % 16] |= 1 << (i % 5)
        top[k % 8] = max(top[k % 8], k)
        weights[k % 8] += k * 0.1
    return [part.tolist() for part in (counts, grid, seen, top, weights)]


def count(counts, keys):
    for i in range(len(keys)):
        counts[keys[i] % 4] += 1


def swing(sums, steps):
    for i in range(len(steps)):
        sums[i % 2] += steps[i]


def attempt(function, target, source):
    with np.errstate(over="raise"):
        try:
            function(target, source)
        except FloatingPointError as error:
            print(error)
    print(target.tolist())


print(*tally(KEYS), sep="\n")
attempt(count, np.zeros(4, np.uint8), KEYS)
attempt(count, np.full(4, 32000, np.int16), KEYS)
# The total fits, but a sum on the way does not.
steps = np.zeros(6000, np.int32)
steps[4100], steps[4102] = 1000, -1000
attempt(swing, np.full(2, 2**31 - 500, np.int32), steps)
attempt(swing, np.zeros(2), np.full(6000, 1e305))
with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    small = np.zeros(4, np.int8)
    count(small, KEYS)
print(small.tolist())

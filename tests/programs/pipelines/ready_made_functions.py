"""`operator.itemgetter` and `math.dist` as the functions of a pipeline."""
import math
import sys
from itertools import combinations, product, starmap
from operator import itemgetter

rows = [(i * 7919 % 1000, i / 3, -i) for i in range(5000)]
plane = [(i * 0.37 % 11, i % 7) for i in range(100)]
space = [(1e300 * i, -i, 2**60 + i) for i in range(90)]

print(max(rows, key=itemgetter(0)))  # expect: compiled
print(min(rows, key=itemgetter(0, 2)))  # expect: compiled
print(sum(map(itemgetter(-2), rows)))  # expect: threads parallel
print(sum(a * b + c for a, b, c in map(itemgetter(2, 0, 1), rows)))  # expect: threads parallel
sys.stdout.flush()  # Compiled code ends here, so that each sum below is a pipeline of its own.
print(sum(starmap(math.dist, combinations(plane, 2))))  # expect: threads parallel
print(sum(starmap(math.dist, combinations(space, 2))))  # expect: threads parallel


def total(getter):
    return sum(getter(row) for row in rows)


print([total(itemgetter(index)) for index in (0, 1, 0, -1, True)])

for last in [(1,), None, {1: 2}, [1, 2]]:
    try:
        print(sum(map(itemgetter(1), rows + [last])))
    except (IndexError, TypeError) as error:
        print(repr(error))

for last in [(math.inf, math.nan), (1, 2, 3), (1, 10**400), [3, 4]]:
    try:
        print(max(starmap(math.dist, product(plane + [last], plane))))
    except (ValueError, OverflowError) as error:
        print(repr(error))

"""Operations on a small set and a large one take the time of the small one."""

import time


def small_against_large(n):
    large, total = set(range(n)), 0
    for i in range(n):  # expect: compiled
        small = {2 * i, -1}
        total += small.isdisjoint(large)
        small -= large
        total += len(small)
    return total


start = time.process_time()
print(small_against_large(20_000), time.process_time() - start < 1.5)

"""Operations on a small set and a large one walk the small one. Walking the other would outlast the tests' limit."""


def small_against_large(n):
    large, total = set(range(n)), 0
    for i in range(n):  # expect: compiled
        small = {2 * i, -1}
        total += small.isdisjoint(large)
        small -= large
        total += len(small)
    return total


print(small_against_large(500_000))

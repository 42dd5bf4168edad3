"""Two bools give a bool, even where either may be an integer of any size."""


def mixed(n):
    results = []
    for i in range(n):
        x = (i > 5) if i % 2 else i**9
        results.append((x | (i > 7), x & True, x ^ (i % 3 == 0)))
    return results


print(mixed(20_000)[-4:])
print([value & True for _ in range(5000) for value in [True, 2**70, False, 5]][-4:])

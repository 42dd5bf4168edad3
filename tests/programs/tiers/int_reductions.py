"""Sums, extremes and bit masks of ints can be combined in any order. A sum that is read on the way cannot."""
def reduce(xs):
    total = largest = bits = 0
    for x in xs:  # expect: threads parallel
        total += x * x
        largest = max(largest, x)
        bits ^= x
    return total, largest, bits

def read_back(xs):
    total = bits = 0
    for x in xs:  # expect: native sequential
        total += x * x
        bits ^= total
    return total, bits

xs = [i * 7919 % 10_007 - 5000 for i in range(20_000)]
print(reduce(xs), read_back(xs))

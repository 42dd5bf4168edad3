"""Tuples are built, compared, indexed and unpacked."""
def work(n):
    best, (a, b) = (0, 0.0), (0, 1)
    for i in range(n):  # expect: compiled
        a, b = b, (a + b) % 1009
        pair = (a, i / 2)
        if pair > best:
            best = pair
        (c, _), d = pair, pair[-1]
    return best, a, b, c, d

print(work(5000))

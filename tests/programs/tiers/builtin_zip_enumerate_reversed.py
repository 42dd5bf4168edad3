"""Iterators nest, and `zip` stops at the shortest."""
def work(n):
    xs, total = list(range(n)), 0
    for i, (x, y) in enumerate(zip(reversed(xs), xs[7:]), 1):  # expect: compiled
        total += i * x - y
    return total, i, x, y

print(work(5000))

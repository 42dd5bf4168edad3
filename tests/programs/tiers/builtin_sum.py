"""A sum of floats is compensated inside compiled code too."""
def work(n):
    total = 0.0
    for i in range(n):  # expect: compiled
        total += sum([1e16, i / 10, -1e16]) + sum((i, 2), 5)
    return total

print(work(5000))

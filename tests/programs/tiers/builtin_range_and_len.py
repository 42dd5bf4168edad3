"""Ranges run up, down or not at all."""
def work(n):
    total = 0
    for i in range(n, -n, -7):  # expect: compiled
        for j in range(i % 5, 3):
            total += j * len(range(0, i, 3))
    return total, i, j

print(work(5000))

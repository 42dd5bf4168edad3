"""`any` and `all` stop at the first item that decides them."""
def work(n):
    count = 0
    for i in range(2, n):  # expect: compiled
        count += all(i % d for d in range(2, min(i, 30))) + any(12 // (3 - d) > 5 for d in range(i % 6))
    return count

print(work(5000))

"""A loop reads and writes cells through the functions that share them."""
def counter(step):
    count = 0

    def advance(by):
        nonlocal count
        count = count * step % 1009 + by
        return count

    return advance

def work(n):
    advance, total = counter(3), 0
    for i in range(n):  # expect: compiled
        total += advance(i)
    return total, advance(0)

print(work(5000))

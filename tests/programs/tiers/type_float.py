"""Every operator rounds as CPython's does."""
def work(n):
    x = 0.1
    for i in range(n):  # expect: compiled
        x = (x * 1.1 - i / 3) % 7.5 + (x // 0.3) / 64 + abs(x) ** 0.5 - (x / 9) ** 2
    return x

print(work(5000))

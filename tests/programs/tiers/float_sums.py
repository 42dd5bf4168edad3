"""The terms of a float sum are made in parallel and added in order. `sum` is compensated and `+=` is not."""
def added(n):
    total = 0.0
    for i in range(n):  # expect: threads parallel
        total += (i % 7 - 3) * 1e12 + 1 / (i + 1)
    return total

def summed(n):
    return sum((i % 7 - 3) * 1e12 + 1 / (i + 1) for i in range(n))  # expect: threads parallel

def damped(n):
    total = 0.0
    for i in range(n):  # expect: compiled sequential
        total += 1 / (i + 1) - total / 8
    return total

print(added(21_000), summed(21_000), damped(21_000))

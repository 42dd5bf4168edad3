"""A list that each iteration writes before it reads is private to it, and keeps what was last put in it."""

DATA = [(i * 2657 + 19) % 88801 for i in range(3000)]


def digest(values):
    return sum(i * value for i, value in enumerate(values))


def mirrored(data):
    scratch, out = [-1] * 12, [0] * len(data)
    for i, x in enumerate(data):  # expect: threads parallel
        n = 10 if i == 1234 else 3 + x % 5
        for k in range(n):
            scratch[k] = x * k % 17
        for k in range(n):
            out[i] += scratch[n - 1 - k] * k
    return digest(out), scratch


def prefixes(data):
    sums, best = [0] * 9, 0.0
    for x in data:  # expect: threads parallel
        sums[0] = x / 7
        for k in range(1, 9):
            sums[k] = sums[k - 1] * 0.5 + x % k
        best = max(best, sums[x % 9])
    return best, sums


def stale(data, rarely):
    scratch, out = [0] * 8, [0] * len(data)
    for i, x in enumerate(data):  # expect: compiled sequential
        for k in range(7 if i % rarely == rarely - 1 else 8):
            scratch[k] = x + k
        out[i] = scratch[7] + scratch[x % 7]
    return digest(out), scratch


def aliased(scratch, table, data):
    total = 0
    for x in data:  # expect: compiled sequential
        total += table[x % 4]
        for k in range(len(scratch)):
            scratch[k] = x % (k + 5)
        total += scratch[x % 3]
    return total


def failing(data):
    scratch, total = [0] * 6, 0
    try:
        for x in data:
            for k in range(6):
                scratch[k] = 1000 // (x + 3 - k)
            total += scratch[x % 6]
    except ZeroDivisionError:
        print("stopped")
    return total, scratch


print(mirrored(DATA), prefixes(DATA), stale(DATA, 2), stale(DATA, 2500), sep="\n")
both = [1] * 6
print(aliased(both, both, DATA), both)
print(failing([x + 10 for x in DATA[:2000]] + [0] + DATA[2000:]))

"""The earliest exit wins. Iterations after it leave no trace, even if they would never end."""

DATA = [(i * 2657 + 19) % 88801 for i in range(9000)]


def marks(data, wanted):
    out = [0] * len(data)
    for i, x in enumerate(data):  # expect: parallel
        if x % 3 == 0:
            continue
        out[i] = x
        if x % 1000 == wanted and i > 5000:
            break
    else:
        i = None
    return i, sum(out)


def endless(data, stop):
    for i in range(len(data)):
        if i == stop:
            return i
        x = data[i]
        while x != 1 or i > stop:
            x = x // 2 if x > 1 else 1
    return None


def handled(data):
    total, failures = 0, []
    for i, x in enumerate(data):  # expect: compiled
        try:
            total += 10**6 // (x % 2500)
        except ZeroDivisionError:
            failures.append(i)
    return total, failures


print(marks(DATA, 7), marks(DATA, -1), endless(DATA, 6001), handled(DATA))
print(any(x == DATA[7000] for x in DATA), all(x != DATA[7000] for x in DATA), all(x >= 0 for x in DATA))

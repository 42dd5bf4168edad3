"""A generator's `finally` runs at the same moment when the loop over it is compiled."""

events = []


def watched(items):
    count = 0
    try:
        for item in items:
            yield item
            count += 1
            if count % 1700 == 0:
                events.append(count)
    finally:
        events.append(f"closed after {count}")


def whole(n):
    total = 0
    for i in watched(range(n)):  # expect: compiled
        total += i
    events.append("after")
    return total


def breaks(n):
    total = 0
    for index, i in enumerate(watched(range(n))):
        total += i
        if index == n - 50:
            break
    for _ in range(3):
        events.append("after")
    return total


def returns(n):
    for i, j in zip(range(n), watched(range(n)), strict=True):
        if i + j > n:
            return len(events)


def shorter(n):
    total = 0
    for i, j in zip(range(n - 5), watched(range(n)), strict=False):
        total += i * j
    events.append("after")
    return total


def raises(n):
    table = dict.fromkeys(range(n - 10), 1)
    total = 0
    for _ in range(3):
        try:
            for i in watched(range(n)):
                total += table[i]
        except KeyError:
            events.append("caught")
    return total


for function in (whole, breaks, returns, shorter, raises):
    print(function.__name__, function(5000), events)
    events.clear()

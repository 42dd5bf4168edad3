import traceback


def corners(points):
    total = 0.0
    for point in points:  # expect: compiled
        x, y, z = (2.0 / value for value in point)
        low, high = map(abs, (x - y, y - z))
        total += low * high
    return total


def noisy(count):
    for item in range(count):
        seen.append(item)
        yield item


def pairs(counts):
    for count in counts:  # expect: compiled
        a, b = noisy(count)
    return a, b


seen = []
good = [[1.0 + i, 2.0, 0.5 * i + 3] for i in range(3000)]
print(corners(good))
for last in [[1.0, 2.0], [1.0, 2.0, 3.0, 4.0, 0.0], [1.0, 0.0, 3.0], []]:
    try:
        corners([*good, last])
    except (ValueError, ZeroDivisionError) as error:
        print(type(error).__name__, error, [frame.name for frame in traceback.extract_tb(error.__traceback__)])
try:
    pairs([2] * 3000 + [9])
except ValueError as error:
    print(error, len(seen), seen[-4:])

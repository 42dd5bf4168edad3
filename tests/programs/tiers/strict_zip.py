def dot(xs, ys):
    total = 0
    for x, y in zip(xs, ys, strict=True):  # expect: threads parallel
        total += x * y
    return total


def drain(*sources):
    left, middle, right = map(iter, sources)
    count = 0
    try:
        for _ in zip(left, middle, right, strict=True):  # expect: compiled
            count += 1
    except ValueError as error:
        print(error)
    print(count, list(left), list(middle), list(right))


def loose(xs, ys):
    return [x - y for x, y in zip(xs, ys, strict=False)]  # expect: threads parallel


xs = list(range(5000))
print(dot(xs, xs), sum(loose(xs, xs[7:])))
for lengths in [(90, 90, 90), (90, 92, 90), (90, 90, 92), (92, 90, 92), (92, 92, 90), (0, 1, 0)]:
    drain(*(xs[:length] for length in lengths))
for extra in range(-1, 2):
    try:
        print(sum(a * b for a, b in zip((1, 2, 3), range(3 + extra), strict=True)))
    except ValueError as error:
        print(error)

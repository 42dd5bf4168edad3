"""A key that comes and goes within one step does not disturb an iterator. Any other change still does."""


def through_dict(d, items, count):
    seen = []
    for item in items:
        for extra in range(count):
            d[-1 - extra - count * len(seen)] = 0
        for extra in range(count):
            del d[-1 - extra - count * len(seen)]
        seen.append(item)
    return seen


def through_set(s, count):
    seen = []
    for item in s:
        for extra in range(count):
            s.add(-1 - extra - count * len(seen))
        for extra in range(count):
            s.remove(-1 - extra - count * len(seen))
        seen.append(item)
    return sorted(seen)


def late_key(d, when):
    total = 0
    for key in d:  # expect: compiled
        d[key] += 1
        if key == when:
            d[-1] = 0
            del d[-1]
        total += d[key]
    return total


for size in (1, 2, 5, 6, 21, 300):
    for count in (1, 3):
        for view in (iter, reversed, dict.values, dict.items, lambda d: reversed(d.items())):
            d = {i: -i for i in range(size)}
            expected = list(view(d))
            print(through_dict(d, view(d), count) == expected, end=" ")
        print(through_set(set(range(size)), count) == list(range(size)))

# Tables with gaps, which growing closes. Each has room to spare in CPython, which would otherwise skip entries.
for size in (12, 23, 400):
    for view in (iter, reversed):
        d = {i: i for i in range(size)}
        for key in range(size - 4):
            if key != 2:
                del d[key]
        print(through_dict(d, view(d), 1))
    s = set(range(size))
    for key in range(0, size, 2):
        s.remove(key)
    seen = []
    for item in s:
        s.add(0)
        s.remove(0)
        seen.append(item)
    print(sorted(seen) == list(range(1, size, 2)))

print(late_key({i: i for i in range(5000)}, 4000))


def grow(d):
    for key in d:
        d[key + 100] = 0


def shrink(d):
    for key in d:
        del d[key]


def rename(d):
    for key in d:
        d[key + 100] = d.pop(key)


for change in (grow, shrink, rename):
    try:
        change({1: 1, 2: 2})
    except RuntimeError:
        print(change.__name__, "raises")

d = {1: 1, 2: 2}
keys = iter(d)
d[3] = 3
for _ in range(2):
    try:
        next(keys)
    except RuntimeError as error:
        print(error)
    d.pop(3, None)


def visit(marks, depth):
    if depth == 0:
        return len(marks)
    marks[-depth] = 0
    total = visit(marks, depth - 1) + visit(marks, depth - 1)
    del marks[-depth]
    return total


def in_recursion(marks):
    total = 0
    for key in marks:
        total += visit(marks, 3) + key
    return total


print(in_recursion(dict.fromkeys(range(3000), 1)))

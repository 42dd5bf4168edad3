"""Results that are tuples of growing sequences, beside twins in which those are shared or looked at."""


def unzip(pairs):
    if pairs == []:
        return [], []
    (a, b), *rest = pairs
    firsts, seconds = unzip(rest)  # expect: threads
    return [a] + firsts, seconds + [b]


def partition(xs):
    if xs == ():
        return (), "", 0
    small, large, count = partition(xs[1:])  # expect: threads
    if xs[0] < 50:
        return (xs[0],) + small, large, count + 1
    return small, large + "abc"[xs[0] % 3], count


def deal(xs):
    if not xs:
        return [], []
    mine, yours = deal(xs[1:])
    return [xs[0]] + yours, mine


def one_list_twice(xs):
    if not xs:
        return [], []
    a, b = one_list_twice(xs[1:])
    a = [xs[0]] + a
    return (a, a) if xs[0] % 7 == 5 else (a, [len(b)] + b)


def held_inside(xs):
    if not xs:
        return [], ([], 0)
    a, (b, count) = held_inside(xs[1:])
    a = [xs[0]] + a
    return a, (a, count + len(b))


def kept_whole(xs):
    if not xs:
        return [], []
    both = kept_whole(xs[1:])
    a, b = both
    a = a + [xs[0]]
    return both if xs[0] % 3 else (a, b + [len(both[0])])


def never_grown(xs, empty):
    if not xs:
        return empty, empty
    a, b = never_grown(xs[1:], empty)
    return ([xs[0]] + a, b) if xs[0] >= 0 else (a, [xs[0]] + b)


def changes_length(xs):
    if not xs:
        return [], []
    a, b, *more = changes_length(xs[1:])
    return ([xs[0]] + a, b, len(more)) if xs[0] % 2 else (a, b + [xs[0]])


def empty_rows(rows):
    count, seen = 0, []
    for row in rows:  # expect: compiled
        count += (row == []) + 2 * ([] != row) + 4 * (row == ()) + 8 * (seen == [])
        if len(row) == 2:
            seen.append(row[0])
    return count


numbers = [i * 37 % 101 + 5 for i in range(300)]
pairs = [(x, x / 4) for x in numbers]
for _ in range(6):
    empty = []
    results = [unzip(pairs), partition(tuple(numbers)), deal(numbers), one_list_twice(numbers), kept_whole(numbers)]
    results += [never_grown(numbers, empty), changes_length(numbers)]
    inside = held_inside(numbers)
for result in results:
    print([part if isinstance(part, int) else (len(part), part[::37]) for part in result], result[0] is result[1])
print(results[5][1] is empty, empty, inside[0] is inside[1][0], inside[1][1])
print(empty_rows([numbers[: i % 3] for i in range(2000)]), empty_rows([tuple(numbers[: i % 40]) for i in range(2000)]))
try:
    unzip(pairs[:200] + [(1, 2, 3)] + pairs[200:])
except ValueError as error:
    print(type(error).__name__)

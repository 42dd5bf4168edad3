"""Sorting with ties, mixed numbers and keys that misbehave."""


def attempt(function, *arguments):
    try:
        print(function.__name__, ascii(function(*arguments)))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, type(error.__context__).__name__, places)


NAN = float("nan")


def sorts(rows):
    out = []
    for row in rows:  # expect: compiled
        out.append((sorted(row), sorted(row, reverse=True), sorted(row, key=lambda x: x, reverse=True)))
        copy = list(row)
        copy.sort(key=lambda x: (x == row[0], x))
        out.append(copy)
    return out


def key_sees_the_list(xs):
    seen = []
    for _ in range(3):  # expect: compiled
        xs.sort(key=lambda x: seen.append(len(xs)) or -x)
    return xs, seen


def key_changes_the_list(xs):
    for i in range(3):  # expect: compiled
        xs.sort(key=lambda x: xs.append(x) or x if i == 2 else -x)


def key_fails(xs):
    for i in range(5):  # expect: compiled
        xs.sort(key=lambda x: 12 // (x - 7 + i))


def key_fails_and_is_caught(xs):
    out = []
    for i in range(25):  # expect: compiled
        try:
            xs.sort(key=lambda x: {1: 3, 2: 2, 3: 1}[x + i % 2])
        except KeyError:
            out.append(list(xs))
    return out


attempt(sorts, [[0.0, -0.0, 0, 1, 1.0, -1.5], [2**53 + 1, float(2**53), 2**53], [True, 0, 1, False]])
attempt(sorts, [[0.0, -0.0, 0.0, -1.0]] * 2)
attempt(sorts, [["b", "", "a\0", "a", "abcdefghij", "abcdefghi", "abcdefghia"]] * 2)
attempt(sorts, [["é", "z", "😀", "\uffff", "\ud800", "éééb", "éééa"]] * 2)
attempt(sorts, [[(1, "b"), (1, "a"), (0, "c"), (1.0, "a")], [(1, "a"), (1,), ()]])
attempt(sorts, [[(1, None), (2, None)], [(1, None), (1, None)], [(1, None), (1, 2)]])
attempt(sorts, [[2**63, 2**64 - 1, 0], [-(2**63), 2**63 - 1]])
attempt(key_sees_the_list, [1, 3, 2])
for use in key_changes_the_list, key_fails, key_fails_and_is_caught:
    numbers = [3, 1, 2]
    attempt(use, numbers)
    print(numbers)

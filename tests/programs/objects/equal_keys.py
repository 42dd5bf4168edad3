"""Keys that are equal across types, and keys whose type varies."""


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__, *arguments)


def count_keys(keys):
    d = {}
    for key in keys:  # expect: compiled
        d[key] = d.get(key, 0) + 1
    return d


NAN = float("nan")
for keys in (
    [1, 1.0, 2.0, 2, 0, -0.0],
    [-0.0, 0.0, 0.0, 1.5],
    [True, 1, 0, False],
    [True, False, 1.0],
    [NAN, NAN, 1.0, float("nan")],
    [2**53, 2**53 + 1, float(2**53)],
    [2**63, -(2**63), 2**64 - 1, -1, 0],
    [(1, 2), (1.0, 2), (True, 2), (1, 2, 3), ()],
    [(0.0, 1), (-0.0, 1), (NAN, 1), (NAN, 1)],
    ["a", "ab", "", b"a", b"", None, 0, "a", "", None],
    ["a", "é", "ab", "é", "😀"],
    [None, 0, None, (0, 0), (None, 0), (0, None), (0, 0)],
    [tuple(range(20)), tuple(range(20)), (0, 1), (0, 1), (), (False, True)],
    [((1, 2), 3), (1, (2, 3)), ((1, 2), 3)],
    [1, [2]],
    [1 + 0j, 1, frozenset([1]), frozenset([1.0])],
):
    attempt(count_keys, keys * 3)


def optional_keys(n):
    d = {}
    for i in range(n):  # expect: compiled
        key = i % 5
        if i % 3 == 0:
            key = None
        elif i % 7 == 0:
            key = "k" + str(i % 2)
        elif i % 11 == 0:
            key = (i % 2, None if i % 4 else i % 3)
        d[key] = d.get(key, 0) + 1
    return d


def computed_keys(n):
    d = {}
    for i in range(n):  # expect: compiled
        d[i % 4] = i
        d[i % 6 / 2] = -i
        d[-(i % 2 * 1.0)] = 0.5
    return d


def letters_and_words(text):
    d = {"": 0, "a": 0}
    for i in range(len(text)):  # expect: compiled
        d[text[i]] = d.get(text[i], 0) + 1
        d[text[i : i + i % 3]] = d.get(text[i : i + i % 3], 0) + 10
    return d


def tuples_of_any_length(xs):
    d = {}
    for i in range(len(xs)):  # expect: compiled
        key = tuple(xs[i : i + i % 4])
        d[key] = d.get(key, 0) + 1
        d[xs[i], 1] = d.get((xs[i], 1), 0) + 100
        d[(xs[i] > 0,)] = d.get((xs[i] > 0,), 0) + 1000
    return d


attempt(optional_keys, 100)
attempt(computed_keys, 30)
attempt(letters_and_words, "abracadabra" * 3)
attempt(letters_and_words, "abräcadabr😀" * 3)
attempt(tuples_of_any_length, [0, 1, 1, 0, 1, 1, 1, 0, 0] * 3)


class Token:
    def __init__(self, name):
        self.name = name


CHIEF = Token("chief")


def count_tokens(tokens, counts):
    for token in tokens:  # expect: compiled
        counts[token] = counts.get(token, 0) + 1
        counts[CHIEF] += 100
        counts[Token("new")] = len(token.name)
    return [(token.name, count) for token, count in counts.items()]  # expect: compiled


def count_anything(things):
    counts = {}
    for thing in things:  # expect: compiled
        counts[thing] = counts.get(thing, 0) + 1
    return list(counts.values())


attempt(count_tokens, [Token("a"), CHIEF] * 3, {CHIEF: 0})
attempt(count_anything, [CHIEF, len, Token, CHIEF, len, Token, None, 3, CHIEF.__init__, CHIEF.__init__] * 2)

"""Loops that make instances, some of them parallel."""


class Vec:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)

    def __repr__(self):
        return f"Vec({self.x}, {self.y})"


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__)


def digest(items):
    return len(items), int.from_bytes(repr(items).encode()) % 1000000007


N = 3000


def make_vectors(n):
    out = [None] * n
    for i in range(n):  # expect: threads parallel
        out[i] = Vec(i, 1) + Vec(2, i * i)
    return digest(out), len(set(map(id, out)))


def append_chains(n):
    out = []
    for i in range(n):  # expect: threads parallel
        head = None
        for j in range(i % 4):
            head = Vec(j, head)
        out.append(head)
    return digest(out)


def replace_fields(vectors):
    for v in vectors:  # expect: threads parallel
        v.y = Vec(v.x, 1000 // (v.x - 2500))


def share_one(n):
    shared, out = Vec(0, 0), [None] * n
    for i in range(n):  # expect: compiled
        out[i] = Vec(i, shared)
        out[i].y.x += i % 3
    return shared, all(v.y is shared for v in out)


def sum_vectors(n):
    total = Vec(0, 0.0)
    for i in range(n):  # expect: compiled
        total = total + Vec(i, 1 / (i + 1))
    return total


def gain_fields(vectors):
    for v in vectors:  # expect: compiled
        w = Vec(v.x, 0)
        v.y = w
        if v.x % 3:
            w.z = 1
    return digest([vars(v.y) for v in vectors])


attempt(make_vectors, N)
attempt(append_chains, N)
vectors = [Vec(i, None) for i in range(N)]
attempt(replace_fields, vectors)
print(digest(vectors))
attempt(share_one, N)
attempt(sum_vectors, N)
attempt(gain_fields, vectors)

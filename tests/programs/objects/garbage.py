"""Tables and new instances that must outlast many sweeps."""

from collections import deque, namedtuple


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


Pair = namedtuple("Pair", "a b")


def churn(n):
    d, q, s, total = {}, deque(maxlen=50), set(), 0
    for i in range(n):  # expect: compiled
        d[str(i % 97) + "k"] = Vec([i] * 20, Pair(str(i), Vec(i, {i: "x" * (i % 90)})))
        q.append(Vec(f"{i:30}", d.get("5k")))
        s.add(tuple(range(i % 40)))
        s.discard(tuple(range(i * 7 % 40)))
        total += len(q[0].x.strip())
    return digest(d), digest(q), len(s), total


attempt(churn, 30000)

"""`hasattr`, `getattr`, `attrgetter`, and the texts of instances."""

from operator import attrgetter


def attempt(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        places, entry = [], error.__traceback__.tb_next
        while entry:
            places.append(entry.tb_frame.f_code.co_name)
            entry = entry.tb_next
        print(function.__name__, type(error).__name__, places)


class Node:
    shared = 9

    def __init__(self, i):
        self.rank = i * 7 % 10
        if i % 3:
            self.extra = i

    def __str__(self):
        return f"<{self.rank}>" if self.rank < 50 else self.rank

    def __repr__(self):
        return "node" * self.rank


class Lazy:
    rank = property(lambda self: 4)

    def __getattr__(self, name):
        return 1000


def probing(nodes, n):
    total = 0
    for i in range(n):  # expect: compiled
        old, new = nodes[i % len(nodes)], Node(i)
        total += (
            hasattr(old, "extra") + 2 * hasattr(new, "extra") + getattr(old, "extra", -1) + getattr(new, "extra", 0.5)
        )
        total += hasattr(old, "never")
    return total


def probing_others(things, n):
    return sum(getattr(things[i % len(things)], "extra", -1) + hasattr(things[i % 4], "rank") for i in range(n))


def gaining(n):
    nodes, total = [Node(0) for _ in range(20)], 0
    for i in range(n):
        node = nodes[i * 3 % 20]
        if not hasattr(node, "seen"):
            node.seen = i
        total += getattr(node, "seen", 0) + getattr(node, "shared", 0)
    return total


def insisting(n):
    return sum(getattr(Node(1 if i < 70 else 0), "extra") for i in range(n))  # noqa: B009


def ranking(nodes, n):
    by_rank, total = attrgetter("rank"), 0
    for i in range(n):  # expect: compiled
        own = attrgetter("rank")
        total += max(nodes, key=own).rank + sorted(nodes, key=by_rank)[i % 4].rank + by_rank(Node(i))
    return total, own


def texts(n, step):
    out = []
    for i in range(n):  # expect: compiled
        node = Node(i)
        node.rank += i * step // 2
        out.append(str(node) + repr(node)[:5])
    return out[-2:]


nodes = [Node(i) for i in range(7)]
attempt(probing, nodes, 100)
attempt(probing_others, [Lazy(), 5, *nodes], 100)
attempt(gaining, 100)
attempt(insisting, 100)
attempt(ranking, nodes, 100)
attempt(ranking, [*nodes, Lazy()], 100)
attempt(texts, 100, 0)
attempt(texts, 100, 1)

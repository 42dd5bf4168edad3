"""A compiled `sum` takes no more of the recursion limit than the builtin does."""


def depth(n):
    return 1 + sum(depth(n - 1) for _ in range(1)) if n else 0


print([depth(n) for n in range(0, 480, 4)][-1])

children = [[i + 1] for i in range(400)] + [[]]


def size(node):
    return 1 + sum(size(child) for child in children[node])


print([size(0) for _ in range(12)])

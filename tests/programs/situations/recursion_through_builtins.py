"""A compiled `sum` takes no more of the recursion limit than the builtin does."""


def depth(n):
    return 1 + sum(depth(n - 1) for _ in range(1)) if n else 0


print([depth(n) for n in range(0, 480, 4)][-1])

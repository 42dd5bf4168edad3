"""A recursion that passes two instances the other way round, and then one of them twice."""


class Vec:
    def __init__(self, x):
        self.x = x


def work(n, u, v, node):
    def descend(depth, i, u, v, node):
        a, w, other = depth, u, node
        if depth == 0:
            return 60 // (i - 25)
        left = descend(depth - 1, i, v, u, other)
        w.x = ((i + (i * 7 + a)) + i) % 101
        return left + a + descend(depth - 1, i + 1, u, w, node)

    for i in range(0, n, 4):  # expect: compiled
        last = descend(2, i, u, v, node)
    return last


u, v = Vec(1), Vec(3)
try:
    work(60, u, v, Vec(5))
except ZeroDivisionError:
    print(u.x, v.x)

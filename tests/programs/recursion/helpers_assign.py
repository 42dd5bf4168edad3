"""A recursive function that assigns globals, cells or older lists is compiled, and does so once and in order."""

calls = 0
best = None


def counted(n):  # expect: native sequential
    global calls
    calls = (calls * 3 + n) % 1009
    return n if n < 2 else counted(n - 1) + counted(n - 2) + calls % 2


def note(score):
    global best
    if best is None or score > best:
        best = score


def hidden(n, score):  # expect: native sequential
    if n == 0:
        note(score)
        return best
    return hidden(n - 1, score * 7 % 101) + hidden(n - 1, score + 0.5)


def divides(n, zero):
    global calls
    calls += 1
    return 10 // (calls - zero) if n == 0 else divides(n - 1, zero) + divides(n - 1, zero)


def placements(n):
    found, deepest = 0, 0

    def place(row, taken):  # expect: compiled sequential
        nonlocal found, deepest
        deepest = max(deepest, row)
        if row == n:
            found += 1
        for column in range(n):
            if not taken >> column & 1 and column != row:
                place(row + 1, taken | 1 << column)

    place(0, 0)
    return found, deepest


class Walker:
    def __init__(self):
        self.steps = 0

    def walk(self, n):
        self.steps += 1
        return self.steps if n < 2 else self.walk(n - 1) ^ self.walk(n - 2)


def root(parents, i):
    if parents[i] != i:
        parents[i] = root(parents, parents[i])
    return parents[i]


def flood(grid, x, y):
    if not (0 <= x < 20 and 0 <= y < 20) or grid[x][y]:
        return 0
    grid[x][y] = 2
    return 1 + flood(grid, x + 1, y) + flood(grid, x, y + 1) + flood(grid, x - 1, y) + flood(grid, x, y - 1)


def nest(tree, n):
    """Hangs new lists on an older one, and makes enough garbage to be collected."""
    tree.append([sum([n] * 300)])
    if n:
        nest(tree, n - 1)
        nest(tree, n - 1)


print(counted(18), calls, hidden(11, 3), best)
calls = 0
try:
    divides(12, 5000)
except ZeroDivisionError:
    print("stopped at", calls)
print([placements(n) for n in range(4, 8)])
walker = Walker()
print(walker.walk(17), walker.steps)
parents = list(range(3000))
for i in range(6000):  # expect: compiled sequential
    parents[root(parents, i * 31 % 3000)] = root(parents, i * i % 2999)
print(sum(parents), len({root(parents, i) for i in range(3000)}))
grid = [[int((x * x + y * 3) % 7 == 1) for y in range(20)] for x in range(20)]
print(flood(grid, 0, 0), sum(map(sum, grid)))
tree = [[0]]
nest(tree, 11)
print(len(tree), tree[::500])

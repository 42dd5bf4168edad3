"""Enumerate self-avoiding walks on the square lattice, with their mean squared end-to-end distance."""

SIZES = {"small": 12, "large": 15}

MOVES = ((1, 0), (0, 1), (-1, 0), (0, -1))


def setup(n):
    return (n,)


def extend(visited, x, y, remaining, origin):
    """The number of ways to finish a walk that has reached (x, y), and their total squared distance."""
    if remaining == 0:
        return 1, (x - origin) ** 2 + (y - origin) ** 2
    visited[x][y] = True
    walks = spread = 0
    for dx, dy in MOVES:
        if not visited[x + dx][y + dy]:
            count, r2 = extend(visited, x + dx, y + dy, remaining - 1, origin)
            walks += count
            spread += r2
    visited[x][y] = False
    return walks, spread


def run(n):
    visited = [[False] * (2 * n + 1) for _ in range(2 * n + 1)]
    walks, spread = extend(visited, n, n, n, n)
    return walks, spread / walks


def digest(result):
    walks, mean_r2 = result
    return f"{walks} {mean_r2:.12f}"

"""Drops two stones in a pond. Time steps follow one another, but the rows of each step are independent."""

from math import exp

WIDTH, HEIGHT = 312, 192
STEPS = 150
SHADES = " .:-=+*#%@"

type Grid = list[list[float]]


def splash(x: int, y: int) -> float:
    return sum(exp(-((x - left) ** 2 + (y - top) ** 2) / 60) for left, top in ((105, 84), (200, 108)))


def step(past: Grid, now: Grid) -> None:
    """Overwrites `past` with the next state, by the wave equation."""
    for y in range(1, HEIGHT - 1):
        for x in range(1, WIDTH - 1):
            curvature = now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1] - 4.0 * now[y][x]
            past[y][x] = 2.0 * now[y][x] - past[y][x] + 0.25 * curvature


now = [[splash(x, y) for x in range(WIDTH)] for y in range(HEIGHT)]
past = [row[:] for row in now]
for _ in range(STEPS):
    step(past, now)
    past, now = now, past

highest = max(abs(level) for row in now for level in row)
for row in now[::8]:
    print("".join(SHADES[round(abs(level) / highest * (len(SHADES) - 1))] for level in row[::4]).rstrip())

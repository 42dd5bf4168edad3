"""Draws the Mandelbrot set. Every point is independent, so pyp spreads them over all cores.

Given a file name such as `set.png`, it also saves the picture with matplotlib.
"""

import sys

COLUMNS, ROWS = 78, 29
SAMPLES = 6  # each character averages SAMPLES x SAMPLES points
LIMIT = 1000
SHADES = " .:-=+*#%@"


def escape_time(cx: float, cy: float) -> int:
    x = y = 0.0
    steps = 0
    while steps < LIMIT and x * x + y * y <= 4.0:
        x, y = x * x - y * y + cx, 2.0 * x * y + cy
        steps += 1
    return steps


def render(width: int, height: int) -> list[list[int]]:
    image = [[0] * width for _ in range(height)]
    for row in range(height):
        for column in range(width):
            image[row][column] = escape_time(-2.15 + 3.0 * (column + 0.5) / width, -1.15 + 2.3 * (row + 0.5) / height)
    return image


def shade(lines: list[list[int]], left: int) -> str:
    mean = sum(sum(line[left : left + SAMPLES]) for line in lines) // SAMPLES**2
    return SHADES[max(0, mean.bit_length() - 2) + (mean == LIMIT)]


image = render(COLUMNS * SAMPLES, ROWS * SAMPLES)
for top in range(0, len(image), SAMPLES):
    lines = image[top : top + SAMPLES]
    print("".join(shade(lines, left) for left in range(0, COLUMNS * SAMPLES, SAMPLES)).rstrip())

if len(sys.argv) > 1:
    import matplotlib.pyplot as plt

    plt.imshow(render(1500, 1150), cmap="magma", norm="log", extent=(-2.15, 0.85, -1.15, 1.15))
    plt.savefig(sys.argv[1], dpi=200)

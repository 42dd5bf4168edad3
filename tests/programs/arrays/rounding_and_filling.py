"""`np.round` and `np.full` inside compiled loops."""

import numpy as np


def nearest_images(points, side):
    total = 0.0
    for i in range(len(points)):  # expect: threads
        gap = points[i] - points[0]
        gap -= side * np.round(gap / side)
        total += gap.round()[1] + np.around(gap[0] * 2.5) + np.dot(gap, gap)
    return total


def filled(n, value):
    for i in range(n):  # expect: compiled
        row, grid = np.full(i % 5 + 1, value), np.full((2, 3), value)
        row[0] = grid[1, 2] * (i % 2)
    return row, grid


points = np.arange(9000).reshape(-1, 3) % 37 * 0.25
for dtype in np.float64, np.float32:
    print(repr(nearest_images(points.astype(dtype), 3.0)))
whole = points.astype(int)
print(repr(sum(np.round(whole[i])[1] + np.round(whole[i, 0]) for i in range(len(whole)))))
for value in -0.0, 7, True, np.float32(0.1), np.uint8(200), np.nan, 2**63, 1 + 2j:
    print(repr(filled(2004, value)))

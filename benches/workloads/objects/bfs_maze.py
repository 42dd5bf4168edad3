"""Breadth-first search through a maze where a few walls may be broken, with sets of tuples and a deque."""

import random
import zlib
from collections import deque

SIZES = {"small": (180, 3), "large": (540, 4)}

DIRECTIONS = [(0, 1), (1, 0), (0, -1), (-1, 0)]


def setup(size):
    side, hammers = size
    rng = random.Random(24)
    rows = ["".join("#" if rng.random() < 0.3 and (r > 3 or c > 3) else "." for c in range(side)) for r in range(side)]
    return rows, hammers


def run(rows, hammers):
    height, width = len(rows), len(rows[0])
    walls = {(r, c) for r, row in enumerate(rows) for c, ch in enumerate(row) if ch == "#"}
    start = (0, 0, hammers)
    seen = {start}
    queue = deque([(start, 0)])
    states_at = []
    shortest = None
    while queue:
        (r, c, left), steps = queue.popleft()
        if steps == len(states_at):
            states_at.append(0)
        states_at[steps] += 1
        if shortest is None and (r, c) == (height - 1, width - 1):
            shortest = steps
        for dr, dc in DIRECTIONS:
            nr, nc = r + dr, c + dc
            if not (0 <= nr < height and 0 <= nc < width):
                continue
            state = (nr, nc, left - ((nr, nc) in walls))
            if state[2] >= 0 and state not in seen:
                seen.add(state)
                queue.append((state, steps + 1))
    reachable = {(r, c) for r, c, _ in seen}
    return shortest, len(reachable - walls), states_at


def digest(result):
    return f"{result[0]}-{zlib.crc32(repr(result).encode()):08x}"

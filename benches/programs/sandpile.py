"""Topples a heap of sand until it is stable. Module-level code on a flat bytearray, with a work list."""

SIDE = 201
NEIGHBOURS = (-SIDE, -1, 1, SIDE)

grains = bytearray(SIDE * SIDE)
centre = len(grains) // 2
topples = 0
longest = 0

for _ in range(36_000):
    grains[centre] += 1
    unstable = [centre] if grains[centre] == 4 else []
    before = topples
    while unstable:
        cell = unstable.pop()
        grains[cell] -= 4
        topples += 1
        if grains[cell] >= 4:
            unstable.append(cell)
        for offset in NEIGHBOURS:
            grains[cell + offset] += 1
            if grains[cell + offset] == 4:
                unstable.append(cell + offset)
    longest = max(longest, topples - before)

print(topples, longest, [grains.count(height) for height in range(4)])

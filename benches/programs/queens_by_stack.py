"""Counts the ways to place queens, with bit masks and a list as a stack."""


def placements(size: int, first: int) -> int:
    everything = (1 << size) - 1
    found = 0
    stack = [(first, first << 1, first >> 1)]
    while stack:
        columns, left, right = stack.pop()
        if columns == everything:
            found += 1
            continue
        free = everything & ~(columns | left | right)
        while free:
            bit = free & -free
            free ^= bit
            stack.append((columns | bit, (left | bit) << 1, (right | bit) >> 1))
    return found


for size in range(8, 15):
    print(size, sum(placements(size, 1 << column) for column in range(size)))

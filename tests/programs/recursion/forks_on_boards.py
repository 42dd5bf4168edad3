"""Branches that share a board run on copies, and count only if they read nothing that an earlier one left changed."""

import sys


def queens(board, row):  # expect: threads parallel
    """Leaves the later rows changed, but no branch reads one before it has written it."""
    if row == len(board):
        return 1
    total = 0
    for column in range(len(board)):
        if all(board[r] != column and abs(board[r] - column) != row - r for r in range(row)):
            board[row] = column
            total += queens(board, row + 1)
    return total


def tours(seen, x, y, left):  # expect: threads parallel
    """Takes each move back."""
    if left == 0:
        return 1
    total = 0
    for dx, dy in STEPS:
        if 0 <= x + dx < 4 and 0 <= y + dy < 4 and not seen[x + dx][y + dy]:
            seen[x + dx][y + dy] = True
            total += tours(seen, x + dx, y + dy, left - 1)
            seen[x + dx][y + dy] = False
    return total


def subsets(path, start, found):  # expect: threads parallel
    found.append(tuple(path))
    for item in range(start, 9):
        path.append(item)
        subsets(path, item + 1, found)
        path.pop()


def fill(grid, cell):
    """Stops at the first solution, and leaves it on the board."""
    if cell == 25:
        return True
    row, column = divmod(cell, 5)
    for digit in range(1, 6):
        is_free = all(grid[row][i] != digit and grid[i][column] != digit for i in range(5))
        if is_free and (row != column or digit == 5 - row):
            grid[row][column] = digit
            if fill(grid, cell + 1):
                return True
            grid[row][column] = 0
    return False


def quicksort(items, low, high):  # expect: threads parallel
    if low >= high:
        return
    split = low
    for i in range(low, high):
        if items[i] < items[high]:
            items[i], items[split] = items[split], items[i]
            split += 1
    items[high], items[split] = items[split], items[high]
    quicksort(items, low, split - 1)
    quicksort(items, split + 1, high)


def merge_sort(items, spare, low, high):  # expect: threads parallel
    if high - low < 2:
        return
    middle = (low + high) // 2
    merge_sort(items, spare, low, middle)
    merge_sort(items, spare, middle, high)
    i, j = low, middle
    for k in range(low, high):
        if j >= high or (i < middle and items[i] <= items[j]):
            spare[k], i = items[i], i + 1
        else:
            spare[k], j = items[j], j + 1
    items[low:high] = spare[low:high]


def prune(items, depth):  # expect: compiled sequential
    """Assigns a slice of another length, which moves what later branches read."""
    if depth == 0:
        items[1:3] = [items[-1] + 1] * (1 + len(items) % 3)
        return items[2]
    return (prune(items, depth - 1) * 3 + prune(items, depth - 1)) % 1009


def smear(items, low, high):  # expect: compiled sequential
    """Each half reads the last element of the one before."""
    if high - low == 1:
        items[low] = (items[low - 1] * 3 + items[low]) % 1009
        return
    smear(items, low, (low + high) // 2)
    smear(items, (low + high) // 2, high)


def untidy(board, depth):  # expect: compiled sequential
    if depth == 0:
        return board[0] + board[1]
    total = 0
    for move in range(3):
        board[depth % 2] += move
        total = (total * 5 + untidy(board, depth - 1)) % 1000003
    return total


def remembered(n, memo):  # expect: compiled sequential
    if memo[n] < 0:
        memo[n] = n if n < 2 else (remembered(n - 1, memo) + remembered(n - 2, memo)) % 1000003
        memo[-1] += 1
    return memo[n]


def released(gate, depth):
    """On a stale board, the second branch would never end."""
    if depth == 0:
        spins = 0
        while gate[0] < gate[1]:
            spins ^= 1
        gate[0] += 1
        return spins
    total = 0
    for _ in range(2):
        total += released(gate, depth - 1)
        gate[1] += depth == 1
    return total


def aliased(a, b, depth):
    if depth == 0:
        a[0] = (a[0] + b[0] + 1) % 997
        return b[0]
    return aliased(a, b, depth - 1) * 3 % 997 + aliased(b, a, depth - 1)


STEPS = [(0, 1), (1, 0), (0, -1), (-1, 0)]
board = [-1] * 7
print(queens(board, 0), board)
seen = [[False] * 4 for _ in range(4)]
seen[0][0] = True
print(tours(seen, 0, 0, 12), seen)
found = []
subsets([], 0, found)
print(len(found), found[::41])
grid = [[0] * 5 for _ in range(5)]
print(fill(grid, 0), grid)
items = [i * 7919 % 5003 for i in range(5000)]
wanted = sorted(items)
quicksort(items, 0, len(items) - 1)
print(items == wanted)
items = [i * 7919 % 5003 for i in range(5000)]
merge_sort(items, [0] * len(items), 0, len(items))
print(items == wanted, prune(short := list(range(12)), 7), short)
smear(items, 0, len(items))
print(items[::499])
board = [0, 0]
print(untidy(board, 7), board)
sys.setrecursionlimit(2000)
memo = [-1] * 400
print(remembered(398, memo), memo[-1])
gate = [0, 0]
print(released(gate, 7), gate)
one, other = [1], [2]
print(aliased(one, one, 9), aliased(one, other, 9), one, other)

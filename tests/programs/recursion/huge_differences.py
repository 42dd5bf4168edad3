"""A search whose board holds ever larger numbers, so that `abs(c - col)` comes near to overflow and then passes it."""

def nearest(board, row, n):
    if row == n:
        return 0
    best = 0
    for col in range(n):
        for r in range(row + 1):
            best += (abs(board[r] - col) + r - 1) % 7
        board[row + 1] = col
        best += nearest(board, row + 1, n)
    return best

for first in (3, 2**60, 2**60 + 1, -(2**60) - 1, 2**63 - 20, -(2**63) + 4, -(2**63), 3):
    print(first, nearest([first] + [0] * 6, 0, 5))

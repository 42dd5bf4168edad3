"""Conway's Game of Life on a board that wraps around at the edges."""

import zlib

import numpy as np

SIZES = {"small": (100, 18), "large": (1200, 25)}


def setup(size):
    n, generations = size
    board = (np.random.default_rng(8).random((n, n)) < 0.35).astype(np.uint8)
    return board, np.zeros((n, n), dtype=np.uint8), generations


def step(board, nxt):
    rows, cols = board.shape
    for i in range(rows):
        up, down = (i - 1) % rows, (i + 1) % rows
        for j in range(cols):
            left, right = (j - 1) % cols, (j + 1) % cols
            alive = (
                board[up, left]
                + board[up, j]
                + board[up, right]
                + board[i, left]
                + board[i, right]
                + board[down, left]
                + board[down, j]
                + board[down, right]
            )
            if alive == 3 or (alive == 2 and board[i, j] == 1):
                nxt[i, j] = 1
            else:
                nxt[i, j] = 0


def run(board, nxt, generations):
    for _ in range(generations):
        step(board, nxt)
        board, nxt = nxt, board
    return board


def digest(result):
    return f"{zlib.crc32(result.tobytes()):08x}"

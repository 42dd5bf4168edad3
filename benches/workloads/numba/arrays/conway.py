"""Numba port of arrays/conway.py."""

import importlib.util
from pathlib import Path

import numpy as np
from numba import njit, prange

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
setup = plain.setup
digest = plain.digest


@njit(parallel=True)
def step(board, nxt):
    rows, cols = board.shape
    for row in prange(rows):
        i = np.int64(row)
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

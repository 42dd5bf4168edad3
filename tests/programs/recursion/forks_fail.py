"""The first error in program order wins, with its whole traceback and the state it leaves. Later calls are dropped."""

import signal
import sys
import traceback


def show(function, *arguments):
    try:
        print(function(*arguments))
    except (ArithmeticError, LookupError) as error:
        print(type(error).__name__, [frame.lineno for frame in traceback.extract_tb(error.__traceback__)])
    except (RecursionError, TimeoutError) as error:
        print(type(error).__name__)


def leaves(low, high, zero, missing, endless):
    if high - low > 1:
        middle = (low + high) // 2
        return leaves(low, middle, zero, missing, endless) + leaves(middle, high, zero, missing, endless)
    while low == endless:
        high ^= 1
    return 1000 // (low - zero) + TABLE[low == missing]


def finds(low, high, wanted):
    """Everything after the wanted leaf is endless."""
    while low > wanted:
        high ^= 1
    if high - low == 1:
        return low == wanted
    return finds(low, (low + high) // 2, wanted) or finds((low + high) // 2, high, wanted)


def scribble(cells, log, low, high, zero):
    if high - low == 1:
        cells[low] += 100 // (low - zero)
        log.append(low)
        return
    scribble(cells, log, low, (low + high) // 2, zero)
    scribble(cells, log, (low + high) // 2, high, zero)


def chain(n):
    return n and chain(n - 1) + 1


def lopsided(depth, length):
    """Only the last leaf goes deep."""
    if depth == 0:
        return chain(length)
    return lopsided(depth - 1, 1) + lopsided(depth - 1, length)


def grows(n):
    return 1 << 55 if n < 2 else grows(n - 1) + grows(n - 2)


def stirs(board, depth):
    if depth:
        for cell in range(3):
            board[cell] += 1
            stirs(board, depth - 1)
            board[cell] -= 1


def ring(*_):
    raise TimeoutError


TABLE = [1]
show(leaves, 0, 2048, -1, -1, -1)
show(leaves, 0, 2048, 700, 1500, -1)
show(leaves, 0, 2048, 1500, 700, -1)
show(leaves, 0, 2048, 1023, -1, 1024)
show(finds, 0, 2048, 1000)
for zero in (-1, 1700):
    cells, log = [0] * 2048, [-1]
    show(scribble, cells, log, 0, 2048, zero)
    print(sum(cells), cells[1695:1705], len(log), log[-3:])
show(lopsided, 9, 900)
show(lopsided, 9, 1000)
sys.setrecursionlimit(60000)
show(lopsided, 9, 50000)
show(grows, 17)

signal.signal(signal.SIGALRM, ring)
signal.setitimer(signal.ITIMER_REAL, 0.1)
show(stirs, [0, 0, 0], 60)

"""Runs time loops whose steps are drawn at random, so that launches meet all that may touch their data.

Usage: random_steps.py FIRST_SEED COUNT. Every backend must print the same.
"""

import random
import sys
import traceback
import zlib
from array import array

import numpy as np

N = 300
LAUNCHES = [
    "for i in range(n):\n    X[i] = (Y[i] * 3 + t) % 1009",
    "for i in range(1, n - 1):\n    X[i] = (Y[i - 1] + Y[i + 1] + s) % 1009",
    "for i in range(n // 2):\n    X[i + t] = Y[i + n // 2] % 97",
    "for i in range(n):\n    X[i] = t",
    "for i in range(n):\n    if Y[i] % 2:\n        X[i] = s % 50",
    "for i in range(n):\n    X[i] = Y[Z[i] % n]",
    "for i in range(n):\n    X[(Y[i] + i) % n] = i",
    "for i in range(n):\n    s += X[i]",
    "for i in range(n):\n    if X[i] == t:\n        log.append(i)",
    "for i in range(n):\n    X[i] = Y[i] // (1 if i != 200 else t - LATE)",
    "for i in range(n):\n    if t == LATE and i == 150:\n        break\n    X[i] = (X[i] + 1) % 1009",
    "for i in range(3):\n    for j in range(n):\n        rows[i][j] = (rows[i][j] + i + t) % 1009",
    "for j in range(n):\n    X[j] = (rows[0][j] + rows[2][j]) % 1009",
]
OTHERS = [
    "X, Y = Y, X",
    "s = (s * 7 + t) % 1000",
    "s += int(X[t])",
    "X[t * 3] = t",
    "if t == LATE:\n    X[7] = Y[8]",
    "if t == LATE:\n    X = Y",
    "if t == LATE:\n    X = make(t)",
    "if t == LATE:\n    print(t, digest(X))",
    "if t == LATE:\n    s = s // (t - LATE)",
    "if t == LATE and s % 2:\n    break",
    "log.append(t)",
    "rows[t % 3] = X",
    "X = rows[t % 3]",
    "for i in range(1, n):\n    X[i] = (X[i - 1] + Y[i]) % 1009",
]
KINDS = [list, lambda values: array("h", values), lambda values: np.array(values, dtype=np.int64)]


def digest(values):
    return zlib.crc32(repr([int(value) for value in values]).encode())


def run(seed):
    rng = random.Random(seed)
    lines = ["def steps(a, b, c, rows, log, n):", "    s = 0", "    for t in range(9):"]
    for _ in range(rng.randint(2, 6)):
        step = rng.choice(rng.choice([LAUNCHES, OTHERS])).replace("LATE", str(rng.randint(2, 10)))
        step = step.translate(str.maketrans("XYZ", "".join(rng.sample("abc", 3))))
        lines += [" " * 8 + line for line in step.splitlines()]
    lines.append("    return int(s), t, digest(a), digest(b), digest(c)")
    kind = rng.choice(KINDS)
    names = {"digest": digest, "make": lambda start: kind([(start + i * i) % 1009 for i in range(N)])}
    exec("\n".join(lines), names)
    a, b, c, *rows = (names["make"](start) for start in range(6))
    log = []
    try:
        with np.errstate(all="raise"):
            print(seed, names["steps"](a, b, c, rows, log, N))
    except ArithmeticError as error:
        frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
        print(seed, type(error).__name__, line, [int(frame.f_locals.get(name, -1)) for name in "sti"])
    print([digest(values) for values in (a, b, c, *rows, log)])


first, count = map(int, sys.argv[1:])
for seed in range(first, first + count):
    run(seed)

"""A launch that fails long after it was made leaves the state, and the traceback, of a loop run in order."""

import traceback
import zlib

import numpy as np

N = 2000


def overflowing(counts, other):
    for step in range(70):
        for i in range(N):
            other[i] = counts[i] * 2 + step
        counts, other = other, counts
    return step, i


def dividing(counts, other):
    for step in range(12):
        for i in range(N):
            other[i] += 1
        for i in range(N):
            counts[i] = other[i] + 100000 // (other[i] + i - 1009 if i == 1000 else 7)


def reaching_too_far(counts, other):
    for step in range(12):
        for i in range(N - 8):
            other[i] += counts[i + counts[i] % 2 * step]


def leaving_early(counts, other):
    for step in range(12):
        for i in range(N):
            if other[i] > 12_000:
                break
            other[i] += counts[i]
    return step, i


def after_side_effects(counts, other):
    log = []
    for step in range(12):
        for i in range(N):
            other[i] += 1000 // (counts[i] - 1500 + step if step > 8 else 3)
        if step % 4 == 3:
            log.append(step)
            print("step", step, log)


def before_an_endless_loop(counts, other):
    n = 1
    for step in range(3):
        for i in range(N):
            other[i] = 5 // (counts[i] - 3000 + 1000 * step)
    while n:
        n = n * 3 % 7


for case in (overflowing, dividing, reaching_too_far, leaving_early, after_side_effects, before_an_endless_loop):
    counts, other = list(range(N)), [0] * N
    try:
        print(case.__name__, case(counts, other))
    except (ArithmeticError, IndexError) as error:
        frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
        print(case.__name__, type(error).__name__, line, frame.f_locals["step"], frame.f_locals["i"])
    print(sum(counts), sum(other), other[0], other[-1])


def growing(values):
    for _ in range(40):
        for i in range(N):
            values[i] = values[i] * 1e10


values = np.arange(N) / 3.0
try:
    with np.errstate(over="raise"):
        growing(values)
except FloatingPointError:
    print("overflow", f"{zlib.crc32(values.tobytes()):08x}")

"""Times two loops for `pyp --calibrate`. Each argument is NAME,N,TAPS.

For each it prints three times: the first call, which compiles; a later call that runs the loop once; and one more
run of the loop within a call.
"""

import sys
import time
from typing import Any

import numpy as np

# A call is made longer until it takes this many seconds, and repeated until that many have been spent on it.
LONG = 0.01
ENOUGH = 0.04


def smooth(a: Any, b: Any, weights: Any, times: int) -> None:
    for _ in range(times):
        for i in range(len(b)):
            total = 0.0
            for k in range(len(weights)):
                total += a[i + k] * weights[k]
            b[i] = total


def sweep(a: Any, b: Any, weights: Any, times: int) -> None:
    for _ in range(times):
        for i in range(len(b)):
            b[i] = a[i] + 0.5 * b[i]


def probe(name: str, n: int, taps: int) -> tuple[float, float, float]:
    loop = {"smooth": smooth, "sweep": sweep}[name]
    arrays = np.ones(n + taps), np.ones(n), np.ones(taps)

    def seconds(times: int) -> float:
        start = time.perf_counter()
        loop(*arrays, times)
        return time.perf_counter() - start

    def best(times: int) -> float:
        samples = [seconds(times)]
        while sum(samples) < ENOUGH and len(samples) < 8:
            samples.append(seconds(times))
        return min(samples)

    first, once, times = seconds(1), best(1), 4
    while seconds(times) < once + LONG and times < 4096:
        times *= 4
    many = best(times)
    # Noise must not make it vanish.
    return first, once, max((many - once) / (times - 1), many / times / 20)


for argument in sys.argv[1:]:
    name, n, taps = argument.split(",")
    print(*probe(name, int(n), int(taps)))

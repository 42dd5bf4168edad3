"""Prints the seconds that inspecting a permutation of the given length takes.

That is what the first round of a scatter costs beyond the later ones, which remember its answer.
"""

import sys
import time
from typing import Any

import numpy as np

LATER_ROUNDS = 4


def scatter(values: Any, out: Any, places: Any, rounds: int) -> None:
    for _ in range(rounds):
        for i in range(len(places)):
            out[places[i]] = values[i]
        values, out = out, values


def seconds(rounds: int) -> float:
    start = time.perf_counter()
    scatter(values, out, places, rounds)
    return time.perf_counter() - start


n = int(sys.argv[1])
values, out, places = np.ones(n), np.ones(n), np.random.default_rng(1).permutation(n)
one, more = (min(seconds(rounds) for _ in range(7)) for rounds in (1, 1 + LATER_ROUNDS))
print(one - (more - one) / LATER_ROUNDS)

"""Two parallel kernels over arrays, which need no copying on the CPU."""

from functools import partial
from typing import Any

import numpy as np

ELEMENTS = 100_000


def logistic(rates: Any, out: Any) -> None:
    for i in range(len(out)):
        rate, x = float(rates[i]), 0.5
        for _ in range(20):
            x = rate * x * (1.0 - x)
        out[i] = x


def triad(a: Any, b: Any, out: Any) -> None:
    for i in range(len(out)):
        out[i] = a[i] + 3.0 * b[i]


CASES = {
    "arithmetic": partial(logistic, np.linspace(2.5, 4.0, ELEMENTS), np.zeros(ELEMENTS)),
    "memory": partial(triad, np.ones(ELEMENTS), np.ones(ELEMENTS), np.zeros(ELEMENTS)),
}

"""Times crossings to the companion. Run it with pyp, in an environment that has SciPy."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import integrate, linalg, sparse, special


def median_seconds(work: Callable[[], Any], calls: int) -> float:
    laps = []
    for _ in range(calls):
        began = time.perf_counter()
        work()
        laps.append(time.perf_counter() - began)
    return sorted(laps)[calls // 2]


small, matrix = np.ones(10), sparse.eye(3, format="csr")
evaluations = integrate.quad(lambda x: x, 0, 1, full_output=True)[2]["neval"]
for label, work, count in [
    ("a function of a float", lambda: special.gamma(2.5), 1),
    ("a function of ten floats", lambda: special.gamma(small), 1),
    ("an attribute", lambda: matrix.nnz, 1),
    ("a method", lambda: matrix.getformat(), 1),
    ("a callback", lambda: integrate.quad(lambda x: x, 0, 1), evaluations),
]:
    print(f"{label:28}{median_seconds(work, 2000 // count) / count * 1e6:8.1f} µs")

large, wide = np.ones(10_000_000), sparse.eye(1000, 10_000, format="csr")
for label, work in [
    ("80 MB as an argument", lambda: linalg.blas.dasum(large, n=1)),
    ("80 MB as a result", lambda: wide.toarray()),
]:
    print(f"{label:28}{large.nbytes / median_seconds(work, 7) / 1e9:8.2f} GB/s")

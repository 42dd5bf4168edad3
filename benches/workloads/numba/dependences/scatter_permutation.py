"""Numba port of dependences/scatter_permutation.py."""

import importlib.util
import math
from pathlib import Path

from numba import njit, prange

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
setup = plain.setup
digest = plain.digest


@njit(parallel=True)
def scatter(values, out, perm):
    for i in prange(len(perm)):
        x = values[i]
        out[perm[i]] = math.sqrt(x * x + 0.01) / (1.0 + 0.1 * x)


def run(values, out, perm, rounds):
    for _ in range(rounds):
        scatter(values, out, perm)
        values, out = out, values
    return values

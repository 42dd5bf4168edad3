"""Numba port of further/class_numbers.py."""

import importlib.util
import math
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


@njit
def class_number(D):
    h = 0
    b = D % 2
    while 3 * b * b <= -D:
        q = (b * b - D) // 4
        a = max(b, 1)
        while a * a <= q:
            if q % a == 0:
                c = q // a
                if math.gcd(math.gcd(a, b), c) == 1:
                    h += 1 if b == 0 or a == b or a == c else 2
            a += 1
        b += 2
    return h


@njit(parallel=True)
def run(lo, hi):
    discriminants = np.array([-n for n in range(lo, hi) if -n % 4 in (0, 1)])
    table = np.empty((len(discriminants), 2), np.int64)
    for k in prange(len(discriminants)):
        table[k, 0] = discriminants[k]
        table[k, 1] = class_number(discriminants[k])
    return table

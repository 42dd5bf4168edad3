"""Numba port of further/littlewood_roots.py."""

import importlib.util
from pathlib import Path

import numpy as np
from numba import njit, prange

_here = Path(__file__).resolve()
_spec = importlib.util.spec_from_file_location("plain", _here.parents[2] / _here.parent.name / _here.name)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SIZES = plain.SIZES
digest = plain.digest


def setup(degree):
    (polynomials,) = plain.setup(degree)
    return (np.array(polynomials),)


@njit
def horner(coeffs, z):
    value = 0j
    for c in coeffs:
        value = value * z + c
    return value


@njit
def durand_kerner(coeffs, roots, tol=1e-10, max_iter=200):
    n = len(roots)
    roots[0] = 1 + 0j
    for i in range(1, n):
        roots[i] = roots[i - 1] * (0.4 + 0.9j)
    for _ in range(max_iter):
        largest = 0.0
        for i in range(n):
            z = roots[i]
            denominator = 1 + 0j
            for j in range(n):
                if j != i:
                    denominator *= z - roots[j]
            step = horner(coeffs, z) / denominator
            roots[i] = z - step
            largest = max(largest, abs(step))
        if largest < tol:
            break


@njit(parallel=True)
def run(polynomials):
    count, terms = polynomials.shape
    roots = np.empty((count, terms - 1), np.complex128)
    for k in prange(count):
        durand_kerner(polynomials[k], roots[k])
    return roots

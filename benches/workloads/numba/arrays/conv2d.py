"""Numba port of arrays/conv2d.py."""

import importlib.util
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
def run(image, kernel, out):
    kh, kw = kernel.shape
    for y in prange(out.shape[0]):
        for x in range(out.shape[1]):
            total = 0.0
            for p in range(kh):
                for q in range(kw):
                    total += image[y + p, x + q] * kernel[kh - 1 - p, kw - 1 - q]
            out[y, x] = total
    return out

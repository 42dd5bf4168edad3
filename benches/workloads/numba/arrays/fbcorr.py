"""Numba port of arrays/fbcorr.py."""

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
def run(images, filters, response):
    n_images, n_filters, out_rows, out_cols = response.shape
    _, height, width, channels = filters.shape
    for n in prange(n_images):
        for r in range(out_rows):
            for c in range(out_cols):
                for dr in range(height):
                    for dc in range(width):
                        for ch in range(channels):
                            for f in range(n_filters):
                                response[n, f, r, c] += images[n, r + dr, c + dc, ch] * filters[f, dr, dc, ch]
    return response

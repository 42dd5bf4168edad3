"""Numba port of arrays/black_scholes.py."""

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


@njit
def norm_cdf(x):
    return 0.5 * (1.0 + math.erf(x / math.sqrt(2.0)))


@njit(parallel=True)
def run(spot, strike, years, rate, sigma, call, put):
    for i in prange(len(spot)):
        S, K, T = spot[i], strike[i], years[i]
        spread = sigma * math.sqrt(T)
        d1 = (math.log(S / K) + (rate + 0.5 * sigma * sigma) * T) / spread
        d2 = d1 - spread
        discounted = K * math.exp(-rate * T)
        call[i] = S * norm_cdf(d1) - discounted * norm_cdf(d2)
        put[i] = call[i] - S + discounted
    return call, put

"""Black-Scholes prices of European calls and puts for a book of options."""

import math
import zlib

import numpy as np

SIZES = {"small": 100_000, "large": 4_000_000}


def setup(n):
    rng = np.random.default_rng(9)
    spot = 50.0 + 100.0 * rng.random(n)
    strike = 50.0 + 100.0 * rng.random(n)
    years = 0.25 + 4.75 * rng.random(n)
    return spot, strike, years, 0.03, 0.25, np.zeros(n), np.zeros(n)


def norm_cdf(x):
    return 0.5 * (1.0 + math.erf(x / math.sqrt(2.0)))


def run(spot, strike, years, rate, sigma, call, put):
    for i in range(len(spot)):
        S, K, T = spot[i], strike[i], years[i]
        spread = sigma * math.sqrt(T)
        d1 = (math.log(S / K) + (rate + 0.5 * sigma * sigma) * T) / spread
        d2 = d1 - spread
        discounted = K * math.exp(-rate * T)
        call[i] = S * norm_cdf(d1) - discounted * norm_cdf(d2)
        put[i] = call[i] - S + discounted
    return call, put


def digest(result):
    return "-".join(f"{zlib.crc32(part.tobytes()):08x}" for part in result)

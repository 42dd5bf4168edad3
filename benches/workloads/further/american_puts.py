"""Price a chain of American puts on Cox-Ross-Rubinstein binomial trees."""

import math
import zlib
from array import array

SIZES = {"small": (6, 200), "large": (60, 800)}


def setup(size):
    n_strikes, steps = size
    chain = []
    for expiry in (0.08, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0):
        for i in range(n_strikes):
            strike = 70.0 + 60.0 * i / n_strikes
            vol = 0.22 + 0.5 * (strike / 100.0 - 1.05) ** 2
            chain.append((strike, expiry, vol))
    return 100.0, 0.04, chain, steps


def american_put(spot, strike, rate, vol, expiry, steps=500):
    dt = expiry / steps
    up = math.exp(vol * math.sqrt(dt))
    down = 1 / up
    p = (math.exp(rate * dt) - down) / (up - down)
    discount = math.exp(-rate * dt)

    prices = [spot * up ** (2 * j - steps) for j in range(steps + 1)]
    values = [max(strike - s, 0.0) for s in prices]
    for i in range(steps - 1, -1, -1):
        for j in range(i + 1):
            prices[j] *= up
            hold = discount * (p * values[j + 1] + (1 - p) * values[j])
            values[j] = max(hold, strike - prices[j])
    return values[0]


def run(spot, rate, chain, steps):
    return [american_put(spot, strike, rate, vol, expiry, steps=steps) for strike, expiry, vol in chain]


def digest(result):
    return f"{zlib.crc32(array('d', result).tobytes()):08x}"

"""Prices American options on binomial trees. Closures, and a new list for every level of a tree."""

import math
from collections.abc import Callable


def put(strike: float) -> Callable[[float], float]:
    return lambda price: max(strike - price, 0)


def value(payoff: Callable[[float], float], spot: float, rate: float, volatility: float, levels: int) -> float:
    step = 1 / levels
    up = math.exp(volatility * math.sqrt(step))
    chance = (math.exp(rate * step) - 1 / up) / (up - 1 / up)
    discount = math.exp(-rate * step)
    prices = [spot * up ** (2 * k - levels) for k in range(levels + 1)]
    worth = [payoff(price) for price in prices]
    while len(worth) > 1:
        prices = [price * up for price in prices[:-1]]
        held = [discount * (low + chance * (high - low)) for low, high in zip(worth, worth[1:], strict=False)]
        worth = [max(keep, payoff(price)) for keep, price in zip(held, prices, strict=True)]
    return worth[0]


for strike in range(80, 125, 5):
    print(strike, [value(put(strike), 100.0, 0.03, percent / 100, 1200) for percent in range(10, 50, 5)])

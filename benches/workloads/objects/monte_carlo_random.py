"""Three textbook Monte Carlo experiments driven by the random module."""

import math
import random
import statistics

SIZES = {"small": 3000, "large": 85_000}


def setup(trials):
    return trials, 25


def estimate_pi(darts):
    inside = 0
    for _ in range(darts):
        x, y = random.random(), random.uniform(-1, 1)
        if x**2 + y**2 <= 1:
            inside += 1
    return 4 * inside / darts


def asian_call(paths, spot=100.0, strike=100.0, rate=0.03, sigma=0.2, months=48):
    dt = 1 / 12
    payoffs = []
    for _ in range(paths):
        price, total = spot, 0.0
        for _ in range(months):
            price *= math.exp((rate - sigma**2 / 2) * dt + sigma * math.sqrt(dt) * random.gauss(0, 1))
            total += price
        payoffs.append(max(total / months - strike, 0.0))
    return math.exp(-rate * months * dt) * statistics.fmean(payoffs)


def shared_birthday(rooms, people=23):
    shared = 0
    for _ in range(rooms):
        birthdays = [random.randint(1, 365) for _ in range(people)]
        shared += len(set(birthdays)) < people
    return shared / rooms


def run(trials, seed):
    random.seed(seed)
    return estimate_pi(100 * trials), asian_call(trials), shared_birthday(trials)


def digest(result):
    return repr(result)

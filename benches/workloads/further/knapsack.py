"""The 0/1 knapsack problem by dynamic programming, with the chosen items read back from the table."""

import random

SIZES = {"small": (80, 10_000), "large": (150, 50_000)}


def setup(size):
    n, capacity = size
    rng = random.Random(23)
    weights = [rng.randint(1, 6 * capacity // n) for _ in range(n)]
    values = [w + rng.randint(1, 500) for w in weights]
    return weights, values, capacity


def run(weights, values, capacity):
    n = len(weights)
    dp = [[0] * (capacity + 1) for _ in range(n + 1)]
    for i in range(1, n + 1):
        for w in range(capacity + 1):
            if weights[i - 1] <= w:
                dp[i][w] = max(dp[i - 1][w], dp[i - 1][w - weights[i - 1]] + values[i - 1])
            else:
                dp[i][w] = dp[i - 1][w]

    chosen = []
    i, w = n, capacity
    while i > 0:
        if dp[i][w] != dp[i - 1][w]:
            chosen.append(i - 1)
            w -= weights[i - 1]
        i -= 1
    return dp[n][capacity], chosen[::-1]


def digest(result):
    best, chosen = result
    return f"{best} {len(chosen)} {sum(k * int(item) for k, item in enumerate(chosen, 1))}"

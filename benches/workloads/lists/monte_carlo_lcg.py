"""Monte Carlo volume of the five-dimensional unit ball, with a generator seeded per sample."""

SIZES = {"small": 150_000, "large": 50_000_000}

MULTIPLIER = 1664525
INCREMENT = 1013904223
MODULUS = 2**32


def setup(samples):
    return samples, 5, 2024


def next_state(state):
    return (MULTIPLIER * state + INCREMENT) % MODULUS


def lands_inside(seed, dimensions):
    state = seed * 2654435761 % MODULUS
    state ^= state >> 15
    r2 = 0.0
    for _ in range(dimensions):
        state = next_state(state)
        x = 2.0 * state / MODULUS - 1.0
        r2 += x * x
    return r2 <= 1.0


def run(samples, dimensions, seed):
    hits = sum(1 for i in range(samples) if lands_inside(seed + i, dimensions))
    return hits, 2**dimensions * hits / samples


def digest(result):
    return repr(result)

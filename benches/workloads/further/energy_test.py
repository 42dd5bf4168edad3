"""Permutation test of whether two samples share a distribution, using the energy distance."""

import random

SIZES = {"small": (40, 50, 499), "large": (120, 150, 1199)}


def setup(size):
    n, m, n_permutations = size
    rng = random.Random(2004)
    control = [rng.lognormvariate(0.0, 0.5) for _ in range(n)]
    treated = [rng.lognormvariate(0.08, 0.55) for _ in range(m)]
    permutations = [rng.sample(range(n + m), n + m) for _ in range(n_permutations)]
    return control, treated, permutations


def mean_distance(xs, ys):
    return sum(abs(x - y) for x in xs for y in ys) / (len(xs) * len(ys))


def energy_distance(xs, ys):
    return 2 * mean_distance(xs, ys) - mean_distance(xs, xs) - mean_distance(ys, ys)


def run(control, treated, permutations):
    observed = energy_distance(control, treated)
    pooled = control + treated
    n = len(control)
    null = []
    for order in permutations:
        shuffled = [pooled[i] for i in order]
        null.append(energy_distance(shuffled[:n], shuffled[n:]))
    p_value = (1 + sum(e >= observed for e in null)) / (1 + len(null))
    return observed, p_value, null


def digest(result):
    observed, p_value, null = result
    return f"{observed:.7e} {p_value:.6f} {sum(k * e for k, e in enumerate(null, 1)):.7e}"

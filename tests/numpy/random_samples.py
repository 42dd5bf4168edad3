"""Choices, shuffles, and the distributions that draw a vector at a time."""

import numpy as np
from cases import LAYOUTS, array, call, case

random = np.random


def draws(method, /, *args, only=None, tolerance=None, message=True, **kwargs):
    """Notes the arguments too, which a shuffle changes, and one more number, which shows how much stream was used."""
    for kind, source in ("Generator", random.default_rng(1)), ("RandomState", random.RandomState(1)):
        if only in (None, kind):
            own = [arg() if callable(arg) else arg for arg in args]
            label = " ".join(f"{own} {kwargs}".split())[:150]
            case(
                f"random.{kind}.{method}",
                label,
                lambda: (getattr(source, method)(*own, **kwargs), own, source.random()),
                tolerance=tolerance,
                message=message,
            )


CHANCES = [0.1, 0, 0.3, 0.45, 0.15]
for a in [5, np.int8(5), [1.5, 2, 3, 4, 5], range(10, 15), array((5, 2), "int16"), 0, [], 2.5]:
    for size in [None, (), 0, 3, (2, 2), 9]:
        for replace in [True, False]:
            draws("choice", a, size, replace)
            draws("choice", a, size, replace, CHANCES)
for p in [[0.5, 0.5], [0.2] * 4 + [0.1], [-0.2, 0.6, 0.2, 0.2, 0.2], [np.nan] * 5, [CHANCES], np.float32(CHANCES)]:
    draws("choice", 5, p=p)
for population, size in [(10_000, 600), (20_000, 300), (20_000, 600), (20_000, 1500), (2**40, 5)]:
    for shuffle in [True, False]:
        draws("choice", population, size, False, shuffle=shuffle, only="Generator")
for size in [None, 2, (2, 2)]:
    draws("choice", array((2, 3, 4)), size, axis=1, only="Generator")
case("random.Generator.choice", "strings", lambda: str(random.default_rng(1).choice(["heads", "tails", "edge"])))

for x in [0, 1, 20, np.uint8(6), [3, 1, 2, 5], range(7), 2.5]:
    draws("permutation", x)
for x in [lambda: list("abcdef"), lambda: [], lambda: bytearray(b"abcdef"), (1, 2, 3), 5, lambda: np.zeros((3, 0))]:
    draws("shuffle", x)
for layout in LAYOUTS:
    for shape in [(9,), (4, 3, 2)]:
        make = lambda: array(shape, "int32", layout)  # noqa: E731
        draws("shuffle", make)
        draws("permutation", make)
        draws("permuted", make, only="Generator")
        for axis in [0, -1, 1]:
            for method in ["shuffle", "permutation", "permuted"]:
                draws(method, make, axis=axis, only="Generator")
draws("permuted", array((2, 3)), axis=1, out=np.zeros((2, 3)), only="Generator")

for size in [None, 4, (2, 3)]:
    for n, chances in [(20, [1 / 6] * 6), (1000, CHANCES), (0, [1]), (9, [1, 0, 0]), (9, [0.2, 0.2]), (-1, [1])]:
        draws("multinomial", n, chances, size)
    draws("multinomial", [[5], [50]], [[0.5, 0.5], [0.1, 0.9], [1, 0]], size, only="Generator", message=False)
    for alpha in [[1, 2, 3], [0.5] * 12, [0.01, 0.05, 0.02], [0.05, 0, 0.01, 0, 0], [0, 2], [-1, 1]]:
        draws("dirichlet", alpha, size)
    for count in [0, 6, 70, 200]:
        draws("multivariate_hypergeometric", [16, 0, 48, 30], count, size, only="Generator", message=False)
for chances in [[0.7, 0.7, 0.1], [-0.1, 1], [np.nan, 1]]:
    draws("multinomial", 5, chances)

root = array((5, 5), kind="unit")
for cov in [
    [[1, 0], [0, 100]],
    np.eye(3),
    [[2, 0.8], [0.8, 1]],
    [[1, -0.5], [-0.5, 1]],
    root @ root.T,
    [[1, 2], [2, 1.5]],
]:
    mean = np.arange(len(cov))
    for size in [None, (4, 2)]:
        draws("multivariate_normal", mean, cov, size, tolerance=1e-12)
    for method in ["eigh", "cholesky"]:
        draws("multivariate_normal", mean, cov, 3, "raise", method=method, tolerance=1e-12, only="Generator")
draws("multivariate_normal", [0], np.eye(2))

random.seed(1)
call("random.choice", 9, 3)
call("random.shuffle", [1, 2])
call("random.permutation", 5)
call("random.multinomial", 9, CHANCES)
call("random.dirichlet", [1, 2])
call("random.multivariate_normal", [1, 2], np.eye(2), tolerance=1e-12)

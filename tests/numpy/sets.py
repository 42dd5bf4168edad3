"""Distinct values, set operations and histograms."""

import numpy as np
from cases import COMMON, REALS, array, arrays, call, case

for label, a in arrays(COMMON, [(), (0,), (12,), (6, 2), (2, 0), (4, 2, 2)], kind="small"):
    call("unique", a)
    call("unique", a, return_counts=True)
    for axis in (None, 0, -1):
        call("unique", a, True, True, True, axis)
    for name in ("unique_all", "unique_counts", "unique_inverse"):
        call(name, a)
    case("unique_values", label, lambda: np.sort(np.unique_values(a)))
    for other in ([1, 3.0], np.arange(2, 30, 2), np.arange(3, 30, dtype="uint64"), []):
        call("isin", a, other)
        call("isin", a, other, invert=True)
        for name in ("union1d", "intersect1d", "setxor1d", "setdiff1d"):
            call(name, a, other)
        call("intersect1d", a, other, return_indices=True)
    call("sort_complex", a)
gaps = [np.nan, 2, 1, np.nan, 2]
for equal_nan in (True, False):
    call("unique", gaps, True, True, True, equal_nan=equal_nan)
for name in ("isin", "union1d", "intersect1d", "setxor1d", "setdiff1d"):
    call(name, gaps, [np.nan, *range(2, 20)])
for name in ("isin", "intersect1d", "setxor1d", "setdiff1d"):
    call(name, [5, 1, 3], [3, 4, 1], assume_unique=True)
call("isin", [2**62 + 1, -1], np.arange(20, dtype="uint64") + 2**62)
call("isin", [2**63 - 1, -(2**63), *range(-3, 40)], np.arange(0, 30, 3, "int8"))
call("isin", [1.5], [1], kind="table")
call("isin", [1], [1], kind="hash")

for bins in ([0, 1, 1, 3], [3.5, 2, 0], [], [2], [1, 3, 2], [[1]]):
    for right in (False, True):
        call("digitize", [[-1, 0, 1], [2, 3, np.nan]], bins, right)
    call("digitize", 2, bins)

for _, a in arrays(REALS, [(0,), (1,), (20, 10)]):
    weights = array(a.shape, kind="positive", seed=1)
    call("histogram", a)
    call("histogram", a, 7, (-20, 50.5), density=True)
    call("histogram", a, 5, weights=weights)
    call("histogram", a, [-50, 0, 1, 1, 99], weights=np.ones(a.shape, "int32"))
    call("histogram", a, np.linspace(-9, 9, 4), density=True)
    for rule in ("auto", "fd", "doane", "scott", "rice", "sturges", "sqrt"):
        call("histogram_bin_edges", a, rule)
x, y, w = array(300), array(300, seed=1), array(300, kind="positive")
call("histogram_bin_edges", x, "stone")
call("histogram", x, "auto", (0, 5))
call("histogram", x, [-5, 0, 5], weights=w)
call("histogram", x, 3, weights=array(300, "complex128"))
call("histogram", x, 3, weights=array(300, "float32"))
call("histogram", np.arange(101) / 100, 10)
many = np.arange(150_000) * 0.37 % 11
call("histogram", many, 4, weights=many)
for bins, limits in [
    (0, None),
    (2.5, None),
    ("best", None),
    ([2, 1], None),
    ([[1]], None),
    (2, (1, 0)),
    (2, (0, np.inf)),
]:
    call("histogram", x, bins, limits)
call("histogram", gaps)
call("histogram", gaps, 2, (0, 2))
call("histogram", x, weights=[1])
for bins in (3, (2, 4), [-50, 0, 50], ([-9, 0, 9], 2), 0, (2, [1, 0])):
    call("histogram2d", x, y, bins)
    call("histogram2d", x, y, bins, [(-10, 10), (0, 30)], True, w)
    call("histogramdd", array((50, 2)), bins)
call("histogramdd", (x, y, w), 2, density=True)
call("histogramdd", x, 3)
call("histogram2d", x, y[1:])

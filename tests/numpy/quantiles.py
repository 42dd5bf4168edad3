"""Medians and quantiles."""

import numpy as np
from cases import array, arrays, call

METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf closest_observation hazen weibull
interpolated_inverted_cdf median_unbiased normal_unbiased""".split()

for _, a in arrays(["uint8", "int64", "float32", "float64"], [(), (1,), (10,), (3, 4), (2, 5, 4)]):
    holed = a.copy("K")
    if a.dtype.kind == "f":
        holed[a > 5] = np.nan
    for axis in (None, 0, -1, (0, -1)):
        call("median", a, axis)
        call("median", holed, axis, keepdims=True)
        call("nanmedian", holed, axis, layout=False)
        call("percentile", a, 30, axis)
        call("quantile", holed, [0.1, 0.75], axis, keepdims=True)
        call("nanpercentile", holed, [30, 100], axis, layout=False)
        call("nanquantile", holed, 0.4, axis, keepdims=True, layout=False)
for method in METHODS:
    for _, a in arrays(["int16", "float32", "float64"], [(1,), (8,), (11,)]):
        call("quantile", a, np.arange(17) / 16, method=method)
        for q in (0, 1, 0.37, np.float32(0.6)):
            call("quantile", a, q, method=method)
    call("percentile", array((4, 3)), [[5, 50], [95, 99.9]], 0, method=method)
    call("percentile", [1, 2, np.inf], [0, 50, 75, 100], method=method)
for name in ("median", "nanmedian"):
    for a in ([], [np.nan], [True, False], [1j, 2, 3], [1, np.inf], np.ones((0, 2))):
        call(name, a)
    call(name, array((3, 4)), 0, np.zeros(4, "float32"), True)
for name in ("quantile", "percentile", "nanquantile", "nanpercentile"):
    for q in (-1, 101, np.nan, [], [[[0.5]]]):
        call(name, [1.0, 2.0], q)
    call(name, [], 0.5)
    call(name, [1j], 0.5)
    call(name, [1], 0.5, method="best", message=False)
    call(name, array((3, 4)), 0.5, 0, np.zeros(4))
    call(name, [1, 2], 0.5, weights=[1, 1])
    for weights in ([0, 2, 1, 5], [0, 0, 0, 0], [1, -1, 1, 1]):
        call(
            name,
            array((3, 4)),
            [0, 0.3, 1],
            1,
            method="inverted_cdf",
            weights=[weights] * 3 if "nan" in name else weights,
            layout=False,
        )
    call(name, [3, np.nan, 1, 2], [0.5], method="inverted_cdf", weights=[1, 9, 1, 3])

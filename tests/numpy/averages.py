"""Weighted means, covariance, and reductions that skip NaNs."""

import numpy as np
from cases import COMMON, array, arrays, call

for _, a in arrays(COMMON, [(), (9,), (3, 4), (2, 3, 4)]):
    for axis in (None, 0, (-1, 0)):
        call("average", a, axis, returned=True)
        call("average", a, axis, array(a.shape, "float32", kind="positive"), keepdims=True)
        call("average", a, axis, array(a.shape[:1], "int8", kind="positive"), True)
    for name in ("cov", "corrcoef"):
        call(name, a, tolerance=1e-13)
        call(name, a, rowvar=False, tolerance=1e-13)
        call(name, a, array(a.shape, seed=2), tolerance=1e-13)
call("average", [1, 2], weights=[1, -1])
call("average", [])
call("average", array((2, 3, 4)), (2, 0), array((4, 2)))
m = array((2, 5))
counts, shares = [1, 2, 3, 1, 2], array(5, kind="positive")
OPTIONS = [{"bias": True}, {"ddof": 2}, {"ddof": 5}, {"ddof": 0.5}, {"dtype": "float32"}, {"fweights": counts}]
OPTIONS += [{"aweights": shares}, {"fweights": counts, "aweights": shares}, {"fweights": shares}, {"aweights": [1]}]
for options in [*OPTIONS, {"aweights": -shares}, {"y": m, "rowvar": False}]:
    call("cov", m, tolerance=1e-13, **options)
call("corrcoef", [1, 1, 1], [1, 2, 3], tolerance=1e-13)

NAMES = "nanmin nanmax nanargmin nanargmax nansum nanprod nanmean nanvar nanstd".split()
for _, a in arrays(
    ["int16", "float16", "float32", "float64", "complex128"], [(), (0,), (20,), (3, 4), (2, 3, 4)], kind="unit"
):
    if a.dtype.kind != "i":
        a = a.copy("K")
        a[a.real > 0.4] = np.nan
        if a.ndim == 2:
            a[1] = np.nan
    # Whether complex products are fused depends on the build of NumPy.
    ulps = 32 if a.dtype.kind == "c" else None
    for axis in (None, 0, -1):
        for name in (*NAMES, "nancumsum", "nancumprod"):
            call(name, a, axis, ulps=ulps)
    for name in NAMES:
        call(name, a, keepdims=True, ulps=ulps)
    call("nanstd", a, ddof=3, ulps=ulps)
gaps = np.array([[1.5, np.nan, 4], [np.nan, np.nan, 7.25]])
for name in NAMES:
    call(name, gaps.tolist(), 0)
    call(name, gaps, 1, out=np.zeros(2, int if "arg" in name else "float32"))
for name in ("nansum", "nanmean", "nanvar"):
    call(name, gaps, where=[True, True, False])
    call(name, gaps, dtype="float32")
    call(name, gaps, dtype=int)
call("nanmax", gaps, 0, initial=2)
call("nanvar", gaps, 1, mean=np.array([[1.0], [2.0]]), correction=1)
for _, a in arrays(COMMON, [(), (30,), (3, 4)], kind="awkward"):
    call("nan_to_num", a)
    call("nan_to_num", a, nan=-1, posinf=9, neginf=-9)
call("nan_to_num", np.nan)

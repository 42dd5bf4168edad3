"""Differences, derivatives, integrals and windows."""

import numpy as np
from cases import COMMON, array, arrays, call

for _, a in arrays(COMMON, [(), (0,), (2,), (9,), (3, 4), (3, 3, 4)]):
    ulps = 8 if a.dtype.kind == "c" else None
    for axis in (0, -1):
        call("diff", a, 1, axis)
        call("diff", a, 3, axis, prepend=0, append=a)
        call("cumulative_sum", a, axis=axis, include_initial=True)
        call("cumulative_prod", a, axis=axis, include_initial=True, ulps=ulps)
        if a.ndim and a.dtype.kind != "b":
            x = array(a.shape[axis], kind="positive").cumsum()
            call("trapezoid", a, x, axis=axis)
            call("trapezoid", a, dx=0.1, axis=axis)
            for edge_order in (1, 2):
                call("gradient", a, 0.3, axis=axis, edge_order=edge_order)
                call("gradient", a, x, axis=axis, edge_order=edge_order)
        if a.dtype.kind in "if":
            call("unwrap", a, axis=axis)
            call("unwrap", a, 9, axis, period=8)
    call("gradient", a)
    call("ediff1d", a)
    call("ediff1d", a, a, [1, 2])
    call("cumulative_sum", a)
m = array((3, 4))
for spacings in [(2, 0.5), ([0, 2, 4], np.float32(3)), (1, 2, 3), ([1, 2], 1), (m, 1)]:
    call("gradient", m, *spacings)
call("gradient", m, edge_order=3)
call("trapezoid", m, m**2)
call("diff", [1, 2], 0)
call("diff", [1, 2], -1)
call("unwrap", [0, 2, 4, 2, -1], period=4)
call("unwrap", [0, 3, 9, 2, -1], period=5)
call("cumulative_sum", [1, 2], out=np.zeros(3), include_initial=True)

for length in (-1, 0, 1, 2, 7, 12, np.int8(5)):
    call("bartlett", length)
    for name in ("blackman", "hamming", "hanning"):
        call(name, length, ulps=2, floor=1.0)
    call("kaiser", length, 14, ulps=32)
for _, a in arrays(COMMON, [(), (12,), (2, 3)]):
    call("i0", a / 2 if a.dtype == "float32" else a, ulps=8)
    call("sinc", a, ulps=8)
call("sinc", [0, 0.5], ulps=2)

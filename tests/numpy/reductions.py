"""Reductions over every dtype, layout and choice of axes, with their arguments and errors."""

import itertools

import numpy as np
from cases import COMMON, DTYPES, LAYOUTS, array, arrays, call, case

TOTALS = ["sum", "prod", "max", "min", "any", "all"]
MOMENTS = ["mean", "var", "std"]
ALONG = ["argmax", "argmin", "cumsum", "cumprod"]


def axis_choices(ndim):
    return [None, *range(ndim), *itertools.combinations(range(ndim), 2)]


for _, a in arrays(DTYPES, [(), (0,), (9,), (3, 4), (2, 0, 3), (2, 3, 4)]):
    for turn, axis in enumerate(axis_choices(a.ndim)):
        for name in TOTALS + MOMENTS + ["ptp"]:
            call(name, a, axis=axis, keepdims=turn % 2 == 1)
        for name in ALONG * (not isinstance(axis, tuple)):
            call(name, a, axis=axis)

for _, a in arrays(DTYPES, [(11,), (5, 3)], kind="awkward"):
    for name in ["sum", "max", "min", "any", "all", "mean", "argmax", "argmin", "cumsum"]:
        call(name, a)
        call(name, a, axis=0)

for _, a in arrays(["int16", "float32"], [(1, 4, 1, 3), (2, 3, 2, 3)], LAYOUTS, kind="small"):
    for name in ["sum", "amax", "amin", "argmax", "cumsum", "std"]:
        for axis in [1, -1]:
            call(name, a, axis)
    call("argmin", a, 2, keepdims=True)
    call("argmin", a, keepdims=True)
    call("sum", a, ())
    call("trace", a, -1, 3, 1)

for label, a in arrays(COMMON, [(4, 5)], ["C", "F"]):
    mask = array(a.shape, "bool", seed=3)
    for axis in [None, 0, 1]:
        for name in ["sum", "prod", "any", "all", *MOMENTS]:
            call(name, a, axis, where=mask)
        call("sum", a, axis, where=mask[0], initial=2)
        call("max", a, axis, where=mask, initial=1)
        call("min", a, axis, initial=1)
        call("sum", a, axis, initial=None)
        call("var", a, axis, ddof=1)
        call("std", a, axis, correction=1.5)
        call("var", a, axis, mean=np.mean(a, axis, keepdims=True))
        for dtype in ["int8", "float16", "float32", "complex64"]:
            call("sum", a, axis, dtype)
            call("cumsum", a, axis, dtype)
        call("mean", a, axis, "float32")
        call("std", a, axis, "float32")
    for name in ["sum", "max", "any", "mean", "var", "std", "ptp", "argmax"]:
        for dtype in ["float64", "int64"]:
            out = np.zeros(5, dtype)
            case(name, f"{label} to {dtype}", lambda: (getattr(np, name)(a, 0, out=out) is out, out), message=False)
    call("cumsum", a, 1, out=np.zeros((4, 5), "complex128"))
    for offset in [0, 1, -2, 9]:
        call("trace", a, offset)
    for name in TOTALS + MOMENTS + ALONG + ["trace"]:
        call(f"ndarray.{name}", a)
    for name in TOTALS + MOMENTS + ALONG:
        case(f"generic.{name}", label, lambda: getattr(a[1, 1], name)())

UFUNCS = """add subtract multiply divide floor_divide maximum minimum fmax fmin logical_and logical_or logical_xor
bitwise_and bitwise_or bitwise_xor gcd lcm equal less copysign""".split()
for label, a in arrays(["bool", "int8", "uint64", "float32", "float64"], [(0,), (6,), (3, 4)], kind="positive"):
    for name in UFUNCS:
        ufunc = getattr(np, name)
        case("ufunc.reduce", f"{name} {label}", lambda: ufunc.reduce(a), message=False)
        case("ufunc.reduce", f"{name} {label} last", lambda: ufunc.reduce(a, -1, keepdims=True), message=False)
        case("ufunc.reduce", f"{name} {label} all", lambda: ufunc.reduce(a, None), message=False)
        case("ufunc.accumulate", f"{name} {label}", lambda: ufunc.accumulate(a), message=False)
        case("ufunc.reduceat", f"{name} {label}", lambda: ufunc.reduceat(a, [0, 2, 1], -1), message=False)

a, nothing = array((2, 3)), np.array(3.0)
for name in ["sum", "max", "mean", "argmax", "cumsum"]:
    for axis in [0, -1, 1, (0,)]:
        call(name, nothing, axis)
    for axis in [2, -3, (0, 0), 1.0, [0]]:
        call(name, a, axis, message=axis != 1.0)
    call(name, [[1, 2], [3, 4.5]], 1)
    call(name, [])
    call(name, 7)
    call(name, a, colour=1, message=False)
    call(name, a, 0, out=np.zeros(2), message=False)
    call(name, a, out=3, message=False)
call("sum", [-0.0])
call("sum", [1e308, 1e308])
call("sum", [1e300], dtype="float32")
call("sum", np.array([6e4, 6e4], "float16"))
call("sum", a * 1j, dtype=float)
call("sum", a, where=[1, 0, 1])
call("sum", a, where=np.array([1, 0, 1]))
call("sum", a, where=[True, False])
call("sum", a, where=np.ones((2, 2, 3), bool))
call("sum", a, 0, out=np.zeros((1, 3)))
call("sum", a, initial=[1])
call("prod", [1e308, 1e308])
call("cumsum", [1e308, 1e308])
call("max", a, where=a > 0)
call("max", np.int8([1]), initial=1000)
call("var", a, ddof=6)
call("var", a, ddof=1, correction=1)
call("std", np.int8([1, 9]), dtype=int)
call("trace", a[0])
call("trace", a, 0, 0, 0)
call("trace", a, 0, 2, 0)
case("sum", "generator", lambda: np.sum(x for x in range(3)))
for method in ["reduce", "accumulate"]:
    call(f"sqrt.{method}", a)
    call(f"divmod.{method}", a)
    call(f"add.{method}", nothing)
    call(f"subtract.{method}", a, axis=(0, 1))
    call(f"add.{method}", a, axis=(1,), dtype="float32")
for indices in [[], [3], [-1], 0, np.array([0.5])]:
    call("add.reduceat", a, indices, 1)
call("add.reduce", a, None, out=...)
call("add.reduce", a, out=(np.zeros(3),))

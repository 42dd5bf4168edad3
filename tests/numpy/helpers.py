"""Comparisons, parts of complex numbers, bits, questions about types, and the package's own names."""

import numpy as np
from cases import COMMON, DTYPES, array, arrays, call, case

for _, a in arrays(COMMON, [(), (0,), (20,), (3, 4)], kind="awkward"):
    other = array(a.shape, a.dtype.name, kind="awkward", seed=1)
    for name in ("isclose", "allclose", "array_equal"):
        call(name, a, a)
        call(name, a, a, equal_nan=True)
        call(name, a, 1)
    with np.errstate(over="ignore"):
        call("isclose", a, other, 0.5, [1])
    call("array_equiv", a, other)
    for name in "real imag iscomplex isreal iscomplexobj isrealobj real_if_close isposinf isneginf isfortran".split():
        call(name, a)
    call("fix", a, message=False)
    call("angle", a, ulps=4)
    call("angle", a, deg=True, ulps=4)
    call("asarray_chkfinite", a)
    call("astype", a, "complex128")
    call("iterable", a)
    call("common_type", a)
    call("min_scalar_type", a)
    for requirements in (None, "C", ["F", "W"], ["OWNDATA", "A"], "CF"):
        call("require", a, None, requirements)
NUMBERS = [0.0, 1e-9, 1.0, 1.000001, 1.1, np.float64(1), 1, np.float32(1.1), 1j, np.inf, np.nan, [1, 1.1]]
for x in NUMBERS:
    for y in NUMBERS:
        call("isclose", x, y)
    call("allclose", x, x, atol=0)
    for name in ("real", "imag", "iscomplex", "isreal", "iscomplexobj", "iterable", "isposinf"):
        call(name, x)
call("isclose", 1, 2, atol=np.inf)
for x, y in [([1, 2], [[1, 2], [1, 2]]), ([1, 2], [1, 2, 3]), ([[1], [1, 2]], 1), ([1], None)]:
    call("array_equal", x, y)
call("array_equiv", [1, 2], [[1, 2], [1, 2]])
call("array_equiv", [1, 2], [1, 2, 3])
call("real_if_close", [1 + 1e-15j])
call("real_if_close", [1 + 1e-3j], 0.1)
call("astype", [1], float)
for value in (0, 255, 256, -128, -129, 2**63, 1.5, 7e4, 1e39, np.inf, 1j, 1e39j, True):
    call("min_scalar_type", value)
for dtype in DTYPES:
    for kind in ("bool", "integral", "numeric", ("real floating", np.int8), "real"):
        call("isdtype", np.dtype(dtype), kind)
case("typecodes", "integers", lambda: np.typecodes["AllInteger"])

for x in (4, -4, [0.5, -2], array(3, "float32"), array(3, "int8"), 2j):
    for name in ("sqrt", "log", "log2", "log10", "arccos", "arcsin", "arctanh"):
        case("emath", f"{name} {x}", lambda: getattr(np.emath, name)(x), ulps=8)
    case("emath", f"powers {x}", lambda: (np.emath.power(x, -2), np.emath.logn(3, x)), ulps=32)

for _, a in arrays(["bool", "uint8", "int32", "float32"], [(), (0,), (11,), (3, 9)], kind="small"):
    for axis in (None, 0, -1):
        for bitorder in ("big", "little"):
            call("packbits", a, axis, bitorder)
            call("unpackbits", a, axis, bitorder=bitorder)
for count in (0, 3, 20, -3, -20):
    call("unpackbits", np.array([200, 7], "uint8"), count=count)
for number in (0, 1, 5, -1, -5, -8, 2**70, np.int8(-128)):
    for width in (None, 3, 4, 80):
        call("binary_repr", number, width)
    for base, padding in [(2, 0), (16, 2), (36, 0), (37, 0), (1, 0)]:
        call("base_repr", number, base, padding)

for name in ("pi", "e", "euler_gamma", "inf", "nan", "newaxis", "little_endian"):
    case(name, "value", lambda: getattr(np, name))
case("__version__", "module", lambda: np.version.version == np.__version__)
case("__version__", "series", lambda: np.__version__.split(".")[:2])
for name in ("NaN", "float_", "alltrue"):
    case("exceptions", f"removed {name}", lambda: getattr(np, name))
for name in ("float", "trapz", "no_such_name"):
    case("exceptions", f"missing {name}", lambda: getattr(np, name), message=False)
for args in [(2, 1), (2, 1, "source"), ("words",)]:
    error = np.exceptions.AxisError(*args)
    case("exceptions", f"AxisError {args}", lambda: (str(error), repr(error), error.axis, error.ndim))
case("typing", "NDArray", lambda: str(np.typing.NDArray[np.float64]))

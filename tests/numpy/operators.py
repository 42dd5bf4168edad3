"""The operators of arrays and scalars: promotion, Python numbers, other objects, and warnings."""

import operator
from fractions import Fraction

import numpy as np
from cases import COMMON, DTYPES, INTEGERS, LAYOUTS, array, awkward, case

ARITHMETIC = "add sub mul truediv floordiv mod lshift rshift and or xor".split()
COMPARISONS = "eq ne lt le gt ge".split()
BINARY = {name: getattr(operator, f"__{name}__") for name in ARITHMETIC + COMPARISONS} | {"divmod": divmod}
NUMBERS = [True, 0, 3, -3, 300, 2**63, -(2**70), 2.5, 1e300, 1 + 2j]


def check(name, label, thunk, **options):
    case(f"ndarray.__{name}__", label, thunk, **options)


for first in DTYPES:
    a = array(3, first)
    for second in DTYPES:
        b = array(3, second, seed=1)
        for name in ["add", "mul", "truediv", "floordiv", "and", "lt", "eq"]:
            check(name, f"{first} {second}", lambda: (BINARY[name](a, b), BINARY[name](a[0], b[0])))
        check("iadd", f"{first} {second}", lambda: operator.iadd(a.copy(), b))
        check("truediv", f"{first} {second} by zero", lambda: a[0] / b.dtype.type(0))
        check("pow", f"{first} {second}", lambda: (a**0, array(3, first, kind="small") ** b.dtype.type(3)), ulps=4)
    for number in NUMBERS:
        for name in ["sub", "truediv", "mod", "or", "ge", "ne"]:
            function = BINARY[name]
            check(name, f"{first} {number}", lambda: (function(a, number), function(a[1], number)))
            check(name, f"{number} {first}", lambda: (function(number, a), function(number, a[1])))
    for name in ["neg", "pos", "abs", "invert"]:
        function = getattr(operator, name)
        check(name, first, lambda: (function(a), function(a[0]), function(np.array(a[0]))))
        for x in np.array(awkward(first)[-9:], first):
            check(name, f"scalar {first} {x}", lambda: function(x))
    for name in [*ARITHMETIC, "pow"]:
        b = array(3, first, kind="small")
        check(f"i{name}", first, lambda: (getattr(operator, f"i{name}")(c := a.copy(), b) is c, c.dtype))
    for exponent in [2, 2.0, 0.5, -1, -1.0, 1, 0]:
        inexact = first in ("float16", "complex64", "complex128") and exponent != 2
        b = array(12, first, kind="positive")
        check("pow", f"{first} {exponent}", lambda: b**exponent, ulps=4 if inexact else None)
        check("ipow", f"{first} {exponent}", lambda: operator.ipow(b.copy(), exponent), ulps=4 if inexact else None)

# Scalars have loops of their own.
for dtype in ["int8", "uint8", "uint32", "int64", "uint64", "float16", "float64", "complex64", "complex128"]:
    special = list(np.array(awkward(dtype), dtype))
    special = special[1::2] if dtype in INTEGERS else special[:: len(special) // 7]
    special += [*array(2, dtype)]
    for name in ["add", "sub", "mul", "truediv", "floordiv", "divmod", "le"]:
        for x in special:
            check(name, f"scalars {dtype} {x}", lambda: [BINARY[name](x, y) for y in special])
    check("pow", f"scalars {dtype}", lambda: [x**y for x in array(9, dtype) for y in (2, 3, x.dtype.type(5))])

wide = np.array([0, 1, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1], "uint64")[:, None]
signed = np.array([-(2**63), -1, 0, 2**53, 2**53 + 1, 2**63 - 1])
for name in COMPARISONS:
    check(name, "uint64 and int64", lambda: (BINARY[name](wide, signed), BINARY[name](signed, wide)))
    check(name, "uint64 and int", lambda: [BINARY[name](wide, n) for n in (-1, 2**63, 2**64 - 1, 2**64, 10**400)])
    check(name, "a fraction", lambda: BINARY[name](np.array([[0.25, 0.5, 1]]), Fraction(1, 2)))

for first in LAYOUTS:
    for second in LAYOUTS:
        check("sub", f"{first} {second}", lambda: array((2, 3, 4), layout=first) - array((2, 3, 4), layout=second))
check("add", "shapes that do not match", lambda: array((2, 3)) + array(2))
check("iadd", "a larger operand", lambda: operator.iadd(array(3), array((2, 3))))
check("iadd", "read-only", lambda: operator.iadd(array((2, 3), layout="broadcast"), 1))
check("iadd", "overlapping", lambda: operator.iadd((a := array(9))[1:], a[:-1]))
check("iadd", "no dimensions", lambda: operator.iadd(np.array(1.5), 1))
check("iadd", "a scalar", lambda: operator.iadd(np.int8(1), 1.5))
check("pow", "a modulus", lambda: pow(np.int64(2), 2, 3))
check("pow", "a negative integer", lambda: array(3, "int8") ** -1)
check("radd", "by name", lambda: (array(3).__rsub__(1), np.float32(2).__rtruediv__(1), np.float64(2).__rpow__(3)))


class Refuses:
    __array_ufunc__ = None

    def __rmul__(self, other):
        return "reflected", other

    def __gt__(self, other):
        return "compared"


class Prior:
    __array_priority__ = 100

    def __rmul__(self, other):
        return "reflected", other


class Overrides:
    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return ufunc.__name__, method, len(inputs), sorted(options)


class Converts:
    def __array__(self, dtype=None, copy=None):
        return np.array([1, 2])


class Real(float):
    pass


for dtype in COMMON:
    a = array(2, dtype)
    for label, x in [("array", a), ("scalar", a[0])]:
        for other in [[1, 2], (1.5, 2), range(2), Refuses(), Prior(), Overrides(), Converts(), Real(2)]:
            about = f"{label} {dtype} {type(other).__name__}"
            small = x if label == "array" else x.dtype.type(2)
            check("mul", about, lambda: small * other)
            check("rsub", about, lambda: other - x, message=False)
        check("lt", f"{label} {dtype} Refuses", lambda: x < Refuses())
        check("eq", f"{label} {dtype} None", lambda: (x == None, x != None, x == "text", x == object()))  # noqa: E711
        check("lt", f"{label} {dtype} None", lambda: x < None)
        check("add", f"{label} {dtype} None", lambda: x + None, message=False)
    check("imul", f"{dtype} Refuses", lambda: operator.imul(a, Refuses()), message=False)
check("mul", "sequences", lambda: ([1] * np.int64(3), np.uint8(2) * (1,), "ab" * np.int8(2), np.int64(2) * "ab"))
check("iadd", "a list", lambda: operator.iadd([1], np.array([2])))
check("add", "fractions", lambda: str([np.int64(1) + Fraction(1, 2), np.float64(1) + Fraction(1, 2)]))
check(
    "radd", "subclasses", lambda: (1.5 + np.float64(1), 1j + np.complex128(1), 1j + np.float64(1), 1.5 < np.float64(2))
)

"""From Python objects to arrays: sequences, ranges, shapes and steps. Also dtypes and the scalar classes."""

import collections
import decimal
import fractions
import math
import numbers
import operator

import numpy as np
from cases import COMMON, DTYPES, FLOATS, array, awkward, call, case, values


class Lender:
    def __array__(self, dtype=None, copy=None):
        return np.arange(3)


loop = []
loop.append(loop)
NUMBERS = [True, 0, -1, 300, 2**31, 2**53 + 1, 2**63, -1.5, 300.5, 1e30, 1e300, math.nan, math.inf, 1j]
NUMBERS += [np.True_, np.int64(300), np.int8(-1), np.uint64(2**64 - 1), np.float32(2.5), np.float64(300.5)]
NUMBERS += [np.complex64(1 + 2j), np.array(300), np.array(2.5)]
OTHERS = [2**64, -(2**70), 2**2000, None, "12", "1.5", "a", b"3", fractions.Fraction(7, 2), decimal.Decimal("2.5")]
NESTED = [
    [],
    [[]],
    [[], []],
    (1, 2.5),
    [[1, 2], (3, 4)],
    [[1, 2], [3]],
    [[1, 2], 3],
    [1, [2]],
    [[[1], [2]], [[3], [4, 5]]],
]
NESTED += [range(3), range(0), range(9, -300, -100), [range(2), [1.5, 2]], collections.deque([1, 2]), loop, Lender()]
NESTED += [[Lender(), [1, 2, 3.5]], [np.zeros((2, 2)), np.zeros((2, 3))], [np.zeros(0, int), []]]
NESTED += [[array((2, 3), "int8", "F"), array((2, 3), "uint8")], [[1, 2], np.ones(2, "f4"), [np.array(3), 4]], [[], 1]]
NESTED += [bytearray(b"ab"), range(2**63 - 2, 2**63 + 1), [[[]], [[1]]]]

for nth, item in enumerate(NUMBERS + OTHERS):
    for dtype in DTYPES:
        case("array", f"{nth} {dtype}", lambda: np.array(item, dtype))
        case("array", f"[{nth}] {dtype}", lambda: np.array([item], dtype))
        case(dtype, str(nth), lambda: getattr(np, dtype)(item))
for i, a in enumerate(NUMBERS):
    for j, b in enumerate(NUMBERS):
        case("array", f"pair {i} {j}", lambda: np.array([a, b]))
    for dtype in [None, *COMMON]:
        call("full", 2, a, dtype)
for nth, nested in enumerate(NESTED):
    for dtype in [None, "int8", "float32"]:
        case("array", f"nested {nth} {dtype}", lambda: np.array(nested, dtype))
for options in [{"copy": False}, {"order": "F"}, {"ndmin": 4}, {"ndmin": 65}, {"ndmax": 1}, {"order": "X"}, {"foo": 1}]:
    call("array", [[1, 2], [3, 4]], **options, message="copy" not in options)
call("array", {1, 2}, float)
call("array", [np.zeros((0, 3)), []], message=False)

for shape in [3, (), (2, 3), [0, 2], np.array([2, 2]), np.int8(2), range(1, 3), -1, 2.0, (2.0,), None, 2**70, 2**50]:
    call("zeros", shape)
    call("ones", shape, "int8", "F")
    case("empty", repr(type(shape)), lambda: np.empty(shape).shape)
for shape in [True, (True,), (1,) * 65, (2**40, 2**40)]:
    call("zeros", shape)
call("zeros", 2, order="K")
call("zeros", 2, device="gpu")
call("full", (2, 2), [1, 2.5], order="F")
call("full", 3, [1, 2])
for dtype in DTYPES:
    model = array((2, 3, 2), dtype, "transposed")
    call("ones", 2, dtype)
    call("ones_like", model, shape=(2, 2))
    call("full_like", model, 2.5)
    case("empty_like", dtype, lambda: np.empty_like(model, shape=(3, 2, 2)).strides)
    call("fromiter", range(4), dtype)
    for bounds in [(2,), (1, 9, 3), (5, 0, -2), (0.1, 1, 0.07), (0, 5, 0.5), (300, 302), (250, 260), (-0.0, 2)]:
        call("arange", *bounds, dtype=dtype)
call("fromiter", [1, 2], int, 3)
call("fromiter", [1, 2], int, 1)
STEPS = [
    (0,),
    (-3,),
    (3.0,),
    (1, 2, 0.1),
    (1, 0, -0.3),
    (0, 1, 0),
    (math.nan,),
    (math.inf,),
    (),
    (0, 1, math.inf),
    (True,),
]
STEPS += [
    (np.int8(3),),
    (np.float32(0), np.float32(1), np.float32(0.1)),
    (np.uint64(3),),
    (0, 3 + 4j, 1),
    (np.array(3),),
]
for bounds in STEPS:
    call("arange", *bounds)
call("arange", stop=3)
call("arange", start=3)
call("arange", 1, step=0.5)

SPELLINGS = [
    *"?bBhHiIlLqQpPnNefdFD",
    "b1",
    "<i4",
    "=f8",
    "|u1",
    ">u1",
    "c16",
    "f3",
    "float",
    "int",
    "complex",
    "double",
]
SPELLINGS += [
    "intc",
    "uintp",
    "foo",
    "",
    b"f4",
    int,
    float,
    bool,
    complex,
    None,
    np.int8,
    np.float32(1),
    3,
    np.zeros(1),
]
for spelling in SPELLINGS:
    call("dtype", spelling)
call("dtype", np.floating, message=False)
ATTRIBUTES = "name type kind char str num itemsize alignment byteorder descr base shape ndim fields names isnative"
ABSTRACT = "generic number integer signedinteger unsignedinteger inexact floating complexfloating".split()
for name in DTYPES:
    dtype = np.dtype(name)
    case("dtype", name, lambda: [repr(dtype), str(dtype), *(getattr(dtype, it) for it in ATTRIBUTES.split())])
    case("dtype", name, lambda: [dtype == other for other in [name, dtype.type, float, None, "foo", 3, object]])
    case("dtype", name, lambda: [(dtype < other, dtype >= other) for other in DTYPES])
    case(name, "bases", lambda: (dtype.type.__mro__, dtype.type(), dtype.type([1, 0]), repr(dtype.type)))
    case("promote_types", name, lambda: [np.promote_types(name, other) for other in DTYPES])
    case("result_type", name, lambda: [np.result_type(np.zeros(1, name), other) for other in [True, 1, 1.0, 1j, int]])
    case("can_cast", name, lambda: [np.can_cast(name, to, rule) for to in DTYPES for rule in ["safe", "same_kind"]])
    case("issubdtype", name, lambda: [np.issubdtype(name, getattr(np, it)) for it in ABSTRACT])
    case("issubdtype", name, lambda: [np.issubdtype(name, it) for it in [int, float, "f4", object, str]])
    for x in map(dtype.type, awkward(name) + values(20, name)):
        label = f"{name} {x.item()!r}"
        case(name, label, lambda: (repr(x), str(x), f"{x}", bool(x), x.item(), x.real, x.imag, x.tobytes()))
        case(name, label, lambda: (complex(x), float(x), int(x)))
        case(name, label, lambda: hash(x) if x.item() == x.item() else None)
    x = dtype.type(1)
    case(
        name, "attributes", lambda: (x.shape, x.ndim, x.size, x.dtype, x.itemsize, x.T, x.base, x[()], x[...], x[None])
    )
    case(
        name,
        "methods",
        lambda: (x.copy(), x.reshape(1), x.ravel(), x.squeeze(), x.astype(bool), x.tolist(), x.conj(), x.view()),
    )
    case(name, "tower", lambda: [isinstance(x, it) for it in [numbers.Integral, numbers.Real, numbers.Complex, int]])
    for nth, ask in enumerate([operator.index, math.floor, len, iter, lambda x: x[0], lambda x: f"{x:8.2f}"]):
        case(name, f"ask {nth}", lambda: ask(x), message=False)
    for method in ["is_integer", "bit_count", "as_integer_ratio"]:
        case(name, method, lambda: getattr(x, method)(), message=False)

case("float16", "all digits", lambda: [str(x) for x in np.arange(0, 0x7C00, dtype="uint16").view("float16")])
for name in FLOATS[1:]:
    bits = array(600, "uint8", seed=3).tobytes()
    case(name, "digits", lambda: [str(x) for x in np.frombuffer(bits, name)])
    case(name, "powers", lambda: [str(np.dtype(name).type(base**n)) for base in [2.0, 10.0] for n in range(-37, 38)])
case("complex64", "parts", lambda: (np.complex64(1, 2), np.complex128(0.5, -1)))
for name in ABSTRACT:
    case(name, "", lambda: getattr(np, name).__mro__)
    call(name, 1)
ALIASES = (
    "bool_ byte ubyte short ushort intc uintc int_ intp long longlong uint uintp ulong ulonglong half single double"
)
for name in [*ALIASES.split(), "csingle", "cdouble"]:
    case(name, "", lambda: np.dtype(getattr(np, name)))
case("True_", "", lambda: (np.True_, np.bool(2) is np.True_))
case("False_", "", lambda: (np.False_, np.zeros(1, bool)[0] is np.False_))
for thing in [1, 1.5, "a", b"a", None, np.array(1), np.int8(1), fractions.Fraction(1), [1]]:
    call("isscalar", thing)
call("result_type")
call("result_type", 2**63)
call("can_cast", 1, "f4", message=False)

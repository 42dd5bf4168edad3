"""The text of arrays and of single floats, under every print option."""

import random

import numpy as np
from cases import COMMON, COMPLEXES, DTYPES, FLOATS, SHAPES, array, arrays, awkward, call, case, values

pick = random.Random(1).choice

for kind in ["plain", "awkward", "small", "unit"]:
    for label, a in arrays(DTYPES, SHAPES, kind=kind):
        case("ndarray.__repr__", label, lambda: repr(a))
        case("ndarray.__str__", label, lambda: str(a))
for label, a in arrays(COMMON, [(40,), (1001,), (40, 30), (2, 600), (7, 7, 3, 7), (1, 1, 1, 1, 12)]):
    case("array_repr", label, lambda: np.array_repr(a))
    case("array_str", label, lambda: np.array_str(a))
    call("array_repr", a, 40, 2, True)
    call("array_str", a, max_line_width=120, precision=3, suppress_small=True)

# On either side of each reason for exponents.
for dtype in FLOATS + COMPLEXES:
    for row in [[1e-4], [9.99e-5], [999], [1000], [0.5, 500], [0.5, 500.5], [0, 6e4], [0.1, 100], [1e-5, 1.2345e-5]]:
        call("array_repr", np.array(row, dtype))
for dtype in ["float32", "float64"]:
    for row in [[999999], [1e6], [99999999], [1e8], [1e-30, 1], [0.999999999, 9.9999999999], [2.0**-44, 1 / 3]]:
        call("array_repr", np.array(row, dtype))
        call("array2string", np.array(row, dtype), floatmode="unique")
call("array_repr", np.array([1e-100, 1.5, np.nan, -np.inf]))

OPTIONS = {
    "precision": [0, 1, 3, 12, 20],
    "threshold": [0, 5, float("inf")],
    "edgeitems": [1, 2],
    "linewidth": [1, 20, 41, 200],
    "suppress": [True],
    "nanstr": ["-", "not a number"],
    "infstr": ["oo"],
    "sign": ["+", " "],
    "floatmode": ["fixed", "unique", "maxprec_equal"],
}


def printed(a, options):
    with np.printoptions(**options):
        return np.array_repr(a), np.array_str(a)


for seed in range(500):
    options = {name: pick(choices) for name, choices in OPTIONS.items() if pick([0, 0, 1])}
    dtype, kind = pick(COMMON + FLOATS), pick(["plain", "positive", "awkward", "small", "unit"])
    a = array(pick([(), (3,), (9,), (2, 5), (5, 1, 2)]), dtype, kind=kind, seed=seed % 7)
    case("printoptions", f"{dtype} {kind} {a.shape} {options}", lambda: printed(a, options))

FORMATTERS = [
    {"all": lambda x: type(x).__name__},
    {"float_kind": "{:.2f}".format, "int": hex},
    {"all": str, "float": lambda x: f"{x:8.3g}", "int_kind": None, "bool": lambda x: "#" if x else "."},
    {"complex_kind": lambda z: f"{z.real:.1f}\n{z.imag:.3f}", "str_kind": repr},
]
for label, a in arrays(COMMON, [(), (20,), (2, 3)]):
    for formatter in FORMATTERS:
        case("array2string", label, lambda: np.array2string(a, formatter=formatter))
    for separator in [",", ", ", "", " | ", "\t"]:
        call("array2string", a, separator=separator, prefix="x = ", suffix=";;", max_line_width=50)
    call("array2string", a, precision=2, threshold=4, edgeitems=1, sign="+", floatmode="fixed")


def settings():
    before = np.get_printoptions()
    np.set_printoptions(3, suppress=1, formatter={"int": hex})
    first = np.array_str(np.arange(3)), np.array_str(np.array([1e-9, 1 / 3]))
    np.set_printoptions(override_repr=lambda a: f"<{a.size}>")
    second = np.array_str(np.arange(3)), np.array_repr(np.arange(3)), np.get_printoptions()["precision"]
    np.set_printoptions(**before)
    return first, second


case("set_printoptions", "set and reset", settings)
case("printoptions", "decorator", np.printoptions(precision=1)(lambda: np.array_str(np.array([0.25]))))
for legacy in ["1.21", "1.25", False]:
    with np.printoptions(legacy=legacy):
        case("printoptions", legacy, lambda: repr([np.float64(3), np.True_, np.arange(2000), np.full(1, 1e7, "f4")]))
call("get_printoptions")
for bad in [{"precision": 1.5}, {"threshold": np.nan}, {"threshold": "a"}, {"sign": "x"}, {"floatmode": "x"}]:
    call("set_printoptions", **bad)

for dtype in FLOATS:
    numbers = [*awkward(dtype), *values(12, dtype), 0.0999, 0.1001, 9.996, 1e-5, 0.03125, 1200.0, 0.0004]
    for x in np.array(numbers, dtype):
        call("format_float_positional", x)
        call("format_float_scientific", x)
        for _ in range(6):
            common = {
                "precision": pick([None, 0, 1, 2, 5, 25]),
                "unique": pick([True, True, False]),
                "trim": pick("kk.0-"),
                "sign": pick([False, True]),
                "pad_left": pick([None, 1, 6]),
                "min_digits": pick([None, None, 0, 2, 12]),
            }
            call("format_float_positional", x, fractional=pick([True, False]), pad_right=pick([None, 0, 9]), **common)
            call("format_float_scientific", x, exp_digits=pick([None, 1, 4]), **common)
for x in [3, True, 1e23, np.int8(7), "1.5"]:
    call("format_float_positional", x)
call("format_float_positional", 1.5, precision=-1)
call("format_float_positional", 1.5, pad_left=10**9)

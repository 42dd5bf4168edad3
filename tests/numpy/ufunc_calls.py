"""The arguments, methods and attributes of ufuncs; `where`, `clip` and `round`; and `errstate`."""

import pickle
import threading
import warnings

import numpy as np
from cases import COMMON, DTYPES, FLOATS, INTEGERS, LAYOUTS, array, arrays, call, case

for first in DTYPES:
    a = array(2, first, kind="small")
    for other in [*(array(2, second, kind="small") for second in DTYPES), 2, 2.0, 2j]:
        for name in ["hypot", "ldexp", "gcd", "floor_divide", "float_power", "logical_and"]:
            case(name, f"type of {first}", lambda: getattr(np, name)(a[:0], other if np.isscalar(other) else other[:0]))
        call("where", [True, False], a, other)
    for dtype in COMMON:
        for name in ["add", "divide", "less"]:
            call(name, a, 2, dtype=dtype)
        call("absolute", a, dtype="float16" if dtype == "complex128" else dtype)
        call("multiply", a, a, out=np.zeros(2, dtype))
        call("multiply", a, a, out=np.zeros(2, dtype), casting="unsafe")
        for casting in ["no", "safe", "unsafe"]:
            call("maximum", a, a, dtype=dtype, casting=casting)

for args in [(1, 2), (1.5, 2), (True, True), (1j, 2), (2**63, 1), ([1, 2], 3), (np.array(1), 2), (), (1,), (1, 2, 3)]:
    call("add", *args)
call("add", 1, 2, 3, 4)
for number in [4, 2.25, True, -4 + 0j, 2**63, [1, 4], (9.0,)]:
    call("sqrt", number)
    call("negative", number)
call("less", 2**70, 1)
call("ldexp", 2, 3)

a, mask = array((2, 3)), np.array([True, False, True])
case("add", "out is returned", lambda: (np.add(a, 1, out := np.zeros((2, 3))) is out, np.add(a, 1, out=(out,)) is out))
for options in [
    {"out": None},
    {"out": (None,)},
    {"out": (None, None)},
    {"out": ...},
    {"out": [1]},
    {"out": np.zeros((2, 2, 3))},
    {"out": np.zeros(3)},
    {"out": np.zeros((2, 3)), "where": mask},
    {"out": np.zeros((2, 3)), "where": [[1], [0]]},
    {"out": np.zeros((2, 3)), "where": False},
    {"out": np.zeros((2, 3)), "where": np.ones(3)},
    {"where": True},
    {"where": np.ones(3, bool)},
    {"where": np.ones(3, bool), "out": None},
    {"subok": False},
    {"signature": "ff->f"},
    {"signature": (None, None, "complex64")},
    {"signature": "fd->f"},
    {"casting": "other"},
    {"axis": 0},
]:
    call("subtract", a, 1, **options)
call("add", 1, 2, out=...)
call("add", 1, 2, out=np.zeros(()))
call("add", a, 1, np.zeros((2, 3)), out=np.zeros((2, 3)))
call("divide", a, np.array([1, 0, 2]), out=np.zeros((2, 3)), where=mask)
call("divmod", a, 2, out=(np.zeros((2, 3), "float32"), None))
call("divmod", a, 2, out=np.zeros((2, 3)))
call("modf", a, None, np.zeros((2, 3)))
for layout in LAYOUTS:
    for order in "CFAK":
        call("negative", array((2, 3, 4), layout=layout), order=order)

for name in ["add", "multiply", "sin", "divmod", "logical_or", "bitwise_and", "logaddexp", "maximum"]:
    ufunc = getattr(np, name)
    case("ufunc", name, lambda: (repr(ufunc), ufunc.__name__, ufunc.nin, ufunc.nout, ufunc.nargs, ufunc.identity))
    case(
        "ufunc",
        name,
        lambda: (isinstance(ufunc, np.ufunc), ufunc.signature, pickle.loads(pickle.dumps(ufunc)) is ufunc),
    )
    case("ufunc.types", name, lambda: ("dd->d" in ufunc.types, ufunc.ntypes == len(ufunc.types)))
    case("ufunc.outer", name, lambda: ufunc.outer(array((2, 2), "int8"), [1, 2, 3]), ulps=4)
call("ufunc")
call("add.outer", array(2, "int8"), 2)
call("add.outer", 1, 2)
call("add.outer", [1], [2], dtype="float32")
call("add.outer", [1])


def after_at(ufunc, a, *args):
    return ufunc.at(a, *args), a


for dtype in COMMON:
    for index, values in [
        ([0, 0, 2, -1], 3),
        ([0, 0], [[1.5], [2]]),
        (([0, 1, 0], [1, 1, 1]), [1, 2, 3]),
        ((slice(None), [1, 1]), [5, 7]),
        (np.array([True, False, True]), 1),
        (1, [1, 2, 3, 4]),
        ((1, 1), 300),
        (..., 1),
        ([], 1),
        ([3], 1),
        ([0, 1], [1, 2, 3]),
    ]:
        for ufunc in [np.add, np.maximum]:
            case("ufunc.at", f"{dtype} {index}", lambda: after_at(ufunc, array((3, 4), dtype, "F"), index, values))
    case("ufunc.at", dtype, lambda: after_at(np.square, array(4, dtype), [0, 0, 1]))
case("ufunc.at", "overlapping", lambda: after_at(np.add, a := array(4), [1, 2, 3, 0], a))
case("ufunc.at", "read-only", lambda: after_at(np.add, array((2, 2), layout="broadcast"), [1], 1), message=False)
call("add.at", [1], 0, 1)
call("add.at", array(2), 0)
call("sin.at", array(2), 0, 1)
call("divmod.at", array(2), 0, 1)

for _, a in arrays(COMMON):
    call("where", a, a, 0)
    call("where", a, message=False)
    for decimals in [0, 1, -1]:
        call("round", a, decimals)
    call("clip", a, 1, 20)
for args in [(1, 1, 2), ([1, 0], 1, 2.0), ([True], 1), ([True], np.int8(1), 300), (array(2), array(3), 1)]:
    call("where", *args)

for dtype in DTYPES:
    a = array(12, dtype, kind="awkward")
    for bounds in [(0, 5), (None, 5), (2, None), (None, None), (5, 2), (-300, 300), (300, 400), (0.0, 2.5), (-1, -0.0)]:
        call("clip", a, *bounds)
    call("clip", a, array(12, dtype, kind="awkward", seed=1), array(12, dtype, kind="awkward", seed=2))
    call("clip", a, np.nan, 1)
    call("clip", np.zeros(2, dtype), -0.0, 1)
    case("ndarray.clip", dtype, lambda: (a.clip(1), a.clip(max=3), a[0].clip(1, 2)))
    for decimals in [0, 2, -1, 30]:
        call("around", array(12, dtype), decimals)
    case("ndarray.round", dtype, lambda: (a.round(), a[0].round(decimals=0)))
    call("round", array(3, dtype), 1, out=np.zeros(3, "complex128" if "complex" in dtype else "float64"))
for dtype in INTEGERS + FLOATS:
    case("round", f"built-in {dtype}", lambda: [(round(x), round(x, 1), round(x, -1)) for x in array(4, dtype)])
a = array(4)
call("clip", a)
call("clip", a, 1)
call("clip", a, min=1)
call("clip", a, 1, 2, max=1)
call("clip", a, a_min=0, a_max=[1, 2, 3, 4], out=np.zeros(4, "float32"))
call("clip", 5, 1, 2)
call("clip", [1, 5], 2, 3, dtype="float32")
for args in [(2.5,), (5,), (2.675, 2), ([1.25, 1.35], 1), (a, 1.5), (a, 400), (1234, -2)]:
    call("round", *args)
case("round", "a NaN", lambda: round(np.float64("nan")))
case("round", "a large float", lambda: round(np.float32(1e30)))

FAULTS = {
    "divide": lambda: np.ones(2) / 0,
    "over": lambda: np.float64(1e308) * 10,
    "under": lambda: np.full(2, 1e-200) * 1e-200,
    "under in exp": lambda: np.exp(np.float64(-1000)),
    "exact and tiny": lambda: np.full(2, 2.0**-1030) / 2,
    "invalid": lambda: np.sqrt([-1.0]),
    "several": lambda: np.array([0.0, 1.0]) / 0,
    "integer": lambda: np.int8(127) + 1,
    "cast": lambda: np.array([1e300]).astype("float32"),
}


class Log(list):
    write = list.append


def under(thunk, **modes):
    with np.errstate(**modes):
        return thunk()


for label, thunk in FAULTS.items():
    for mode in ["ignore", "warn", "raise"]:
        case("errstate", f"{label} {mode}", lambda: under(thunk, all=mode))
    log = Log()
    case("errstate", f"{label} logged", lambda: (under(thunk, all="log", call=log), log[:]))
    case("errstate", f"{label} called", lambda: (under(thunk, all="call", call=lambda *args: log.append(args)), log[:]))
    case("errstate", f"{label} decorated", np.errstate(all="raise", divide="ignore")(thunk))
for modes in [{"all": "other"}, {"over": 1}, {"kind": "warn"}, {"call": 1}]:
    case("errstate", str(modes), lambda: under(np.geterr, **modes))


def in_a_thread():
    seen = []
    thread = threading.Thread(target=lambda: seen.append(np.geterr()))
    thread.start()
    thread.join()
    return seen


def line_of_a_warning():
    with warnings.catch_warnings(record=True) as caught:
        np.log(0)
    return caught[0].lineno - line_of_a_warning.__code__.co_firstlineno


case("geterr", "in another thread", lambda: under(in_a_thread, all="raise"))
case("seterr", "is undone by errstate", lambda: (under(lambda: (np.seterr(over="raise"), np.geterr())), np.geterr()))
case("seterrcall", "twice", lambda: under(lambda: (np.seterrcall(print), np.seterrcall(None) is print)))
call("geterrcall")
case("errstate", "the line of a warning", line_of_a_warning)

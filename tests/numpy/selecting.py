"""Picking and placing elements, and iterating over them."""

import numpy as np
from cases import LAYOUTS, array, arrays, call, case

for label, a in arrays(["bool", "int16", "float32"], kind="small"):
    for name in ("argwhere", "flatnonzero"):
        call(name, a)
    call("extract", a > 1, a)
    call("select", [a > 2, a > 0], [a, 2.5], -1)
    call("select", [a > 2], [7])
    call("piecewise", a, [a > 2, a == 1], [lambda x, k: x * k, 5, lambda x, k: x + k], 3)
    call("piecewise", a, a > 2, [1])
    for mode in ("raise", "wrap", "clip"):
        call("choose", a, [a, 7, 2.5], mode=mode, message=a.dtype.kind != "f", layout=False)
    for axis in (None, 0, -1):
        call("compress", [True, False, True], a, axis)
        if a.ndim:
            order = a.argsort(axis, kind="stable")
            call("take_along_axis", a, order, axis)
            b = a.copy()
            if axis is not None:
                case("put_along_axis", f"{label} {axis}", lambda: (np.put_along_axis(b, order[..., :1], 9, axis), b))
    b = a.copy()
    case("place", label, lambda: (np.place(b, a > 1, [7, 0]), b))
    case("ndenumerate", label, lambda: list(np.ndenumerate(a)))
    case("ndindex", label, lambda: (list(np.ndindex(a.shape)), list(np.ndindex(*a.shape))))
call("choose", [1, 0], array((2, 2)))
call("choose", 1, [3, 4])
call("choose", [[0], [1]], [[1, 2], [3, 4]], out=np.zeros((2, 2), int))
call("select", [], [])
call("select", [[1]], [1])
call("select", [True], [1, 2])
call("piecewise", 2.0, [False, True], [1, 2])
call("piecewise", [1.0], [[True]], [1, 2, 3])
call("take_along_axis", np.ones((2, 2)), np.array([0]), 0)
call("take_along_axis", np.ones(2), np.array([0.0]), 0)
call("place", np.ones(2), [True, True], [])
call("compress", [[True]], [1])

for order in ("C", "F", "K"):
    for flat in (0, 23, 24, -1, np.int64(7), np.uint8(5), [3, 22], array((2, 2), "int8", kind="small"), [1, 30], 1.5):
        call("unravel_index", flat, (2, 3, 4), order)
    for at in [(1, 2), ([0, 1], [2, 0]), ([[0], [1]], [0, 1]), (2, -1), (1,), (0.5, 1), np.eye(2, dtype=int)]:
        for mode in ("raise", "wrap", ("clip", "wrap")):
            call("ravel_multi_index", at, (2, 3), mode, order)
case("ndindex", "long", lambda: [at for at, _ in zip(np.ndindex(70_000, 2), range(3), strict=False)])
call("unravel_index", 3, 5)
call("unravel_index", 0, ())

both = np.broadcast([[1], [2]], [1.5, 2.5, 3.5])
case("broadcast", "walk", lambda: (both.shape, both.ndim, both.size, both.numiter, list(both), both.index))


def walk(it, *facts):
    return [(value, *[getattr(it, fact) for fact in facts]) for value in it]


def double(a):
    with np.nditer(a, op_flags=["readwrite"]) as it:
        for x in it:
            x[...] = 2 * x
    return a


def add(a, b):
    it = np.nditer([a, b, None])
    while not it.finished:
        it[2] = it[0] + it[1]
        it.iternext()
    return it.operands[2].tolist()


for label, a in arrays(["int32"], [(), (0,), (3,), (2, 3), (2, 2, 2)], LAYOUTS):
    for order in "KCF":
        case("nditer", f"{label} {order}", lambda: walk(np.nditer(a, ["multi_index"], order=order), "multi_index"))
        case(
            "nditer",
            f"runs {label} {order}",
            lambda: [x.tolist() for x in np.nditer(a, ["external_loop"], order=order)],
        )
    case("nditer", f"pairs {label}", lambda: walk(np.nditer([a, np.ones(a.shape[-1:])], ["f_index"]), "index"))
    case("nditer", f"writes {label}", lambda: double(a))
    case("nditer", f"allocates {label}", lambda: add(a, 0.5))

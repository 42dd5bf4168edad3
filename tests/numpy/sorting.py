"""Sorting, searching, counting, interpolating and joining."""

import math
import zlib

import numpy as np
from cases import COMMON, DTYPES, LAYOUTS, REALS, array, arrays, call, case


def digest(*parts):
    return [zlib.crc32(part.tobytes()) for part in parts]


def partitioned(a, kth):
    """Only the ranks asked for are fixed, so the stretches between them are sorted here."""
    ends = [0, *(end for k in sorted(k % len(a) for k in kth) for end in (k, k + 1)), len(a)]
    return [np.sort(a[start:stop]) for start, stop in zip(ends, ends[1:], strict=False)]


for label, a in arrays(DTYPES, [(), (0,), (1,), (40,), (5, 7), (2, 0, 3), (3, 4, 5)]):
    for axis in [-1, 0, None, 3]:
        call("sort", a, axis)
        call("argsort", a, axis, "stable")
    b = a.copy("K")
    case("ndarray.sort", label, lambda: (b[::-1].sort(0), b))

for kind in ["awkward", "small"]:
    for _, a in arrays(DTYPES, [(70,), (600,), (4, 9)], kind=kind):
        for descending in [False, True]:
            call("sort", a, stable=True, descending=descending)
            call("argsort", a, stable=True, descending=descending)
        if a.ndim == 1:
            ordered = np.sort(a, stable=True)
            for side in ["left", "right"]:
                call("searchsorted", ordered, a[:40], side)
                call("searchsorted", ordered, a[0], side)
            call("searchsorted", a, a[:9].reshape(3, 3), sorter=np.argsort(a, stable=True))
        call("lexsort", (a, array(a.shape, "int8", kind="small")))
        call("lexsort", (array(a.shape, "bool"), a), axis=0)

for label, a in arrays(COMMON, [(9,), (700,)]):
    for kth in [[0], [4], [-1], [7, 2, 4]]:
        case("partition", f"{label} {kth}", lambda: partitioned(np.partition(a, kth), kth))
        case("argpartition", f"{label} {kth}", lambda: partitioned(a[np.argpartition(a, kth)], kth))

# Every length at which the vector code changes course, and lengths that are shared among threads.
for size in [*range(2, 140), 257, 1000, 4099, 300_000]:
    scattered = np.arange(size) ** 2 * 2654435761 % 4294967291
    shapes = [scattered, scattered * 0.37 - 1e9, scattered % 5, scattered % 3 * 2**60, np.arange(size) % 1000 * 1e3]
    shapes += [np.where(scattered % 4 == 0, 1.0, math.nan), (scattered % 4 * -1).astype("uint64")]
    for nth, a in enumerate(shapes if size > 130 else shapes[:2]):
        label, k = f"{size} values of form {nth}", size // 3
        case("sort", label, lambda: digest(np.sort(a)))
        case("argsort", label, lambda: digest(np.argsort(a, stable=True)))
        case("partition", label, lambda: digest(*partitioned(np.partition(a, [1, k]), [1, k])))
        case("argpartition", label, lambda: digest(*partitioned(a[np.argpartition(a, k)], [k])))
rows = scattered.reshape(600, 500)
case("sort", "many lanes", lambda: digest(np.sort(rows), np.sort(rows, 0), np.argsort(rows, 0, stable=True)))

call("sort", [3.0, math.nan, -math.inf, 1.0])
call("argsort", [1 + 2**-52 * k for k in [3, 1, 2, 0]] + [-1e300, 1e300])
for options in [{"kind": "x"}, {"kind": "q", "stable": True}, {"order": "x"}, {"kind": "mergesort"}]:
    call("sort", [2, 1], **options)
for kth in [2, -3, 1.0, True]:
    call("partition", [1, 2], kth)
call("ndarray.sort", np.broadcast_to(1, 2))
for keys in [[], [[1], [1, 2]], [3, 1], np.array([[2, 1, 1], [0, 0, 0]])]:
    call("lexsort", keys)
for args in [
    ([[1]], 1),
    (1, 1),
    ([], 1),
    ([1], 1, "x"),
    ([1], 1, "left", [1]),
    ([1], 1, "left", [0, 1]),
    ([1, 2], 1.5),
]:
    call("searchsorted", *args)
call("searchsorted", np.float32([0.1]), 0.1, "right")
call("searchsorted", np.uint8([1]), 300)

for _, a in arrays(DTYPES, [(), (0,), (50,)], kind="small"):
    call("bincount", a)
    call("bincount", a, array(a.shape), 7)
for args in [([-1],), ([],), ([1], [2, 3]), ([1], None, -1), ([2**60],)]:
    call("bincount", *args, message=args[0] != [2**60])

for size in [1, 2, 5, 60]:
    xs = np.sort(array(size, seed=1))
    for dtype in ["int64", "float32", "float64", "complex128"]:
        ys = array(size, dtype, seed=2)
        for at in [array((4, 9), layout="F"), array(40, kind="awkward"), xs, 0.5, []]:
            call("interp", at, xs, ys)
        call("interp", array(30), xs, ys, -1, 2.5)
        call("interp", array(30), xs, ys, period=-7)
    call("interp", array(60), xs, array(size, kind="awkward"))
for args in [(1, [], []), (1, [1], [1, 2]), (1, [1], [1], None, None, 0), ([0, 2, 9], [3, 2, 1], [4, 5, 6])]:
    call("interp", *args)

for first in LAYOUTS:
    for second in LAYOUTS:
        for shape in [(3, 2), (2, 1, 3), (2, 3, 4)]:
            for axis in [0, -1, None]:
                call("concatenate", [array(shape, "int8", first), array(shape, "float32", second)], axis)
for dtype in REALS:
    call("concatenate", [array(2, dtype), [1], np.ones(0, "uint8")])
    call("concatenate", [array(2, dtype), 2], axis=None)
    call("concatenate", [array(2, dtype)], dtype="int16")
for parts in [[], [1, 2], [[1], [[2]]], [np.zeros((2, 3)), np.zeros((2, 4))], array((2, 3, 2)), ([], [1])]:
    call("concatenate", parts)
call("concatenate", 3, message=False)
for out in [np.zeros(2), np.zeros(3), np.zeros((2, 1)), np.zeros(2, bool)]:
    call("concatenate", [[1], [2]], out=out)
    call("concatenate", [[1], [2]], None, out)
call("concatenate", [[1], [2]], 1)

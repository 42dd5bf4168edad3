"""Subscripts of every kind, read and written, and the functions that pick elements."""

import math
import random
import zlib

import numpy as np
from cases import COMMON, DTYPES, LAYOUTS, array, arrays, call, case

source = random.Random(1)


def random_index(shape):
    """Mostly valid, with now and then an item too many or a position out of bounds."""
    items, axis = [], 0
    picked = source.choice([(2,), (3,), (2, 3), (0,), (1,), (2, 1, 2)])
    while axis < len(shape) + (source.random() < 0.03) and source.random() < 0.9:
        n = shape[axis] if axis < len(shape) else 2
        kind = source.choice("iisssnee" + "aaalmmzb")
        used = 1
        if kind == "i":
            item = source.randrange(-n, n + 1) if source.random() < 0.1 or not n else source.randrange(-n, n)
        elif kind == "s":
            ends = [None, None, *range(-n - 1, n + 2)]
            item = slice(source.choice(ends), source.choice(ends), source.choice([None, None, 2, -1, -2, 7]))
        elif kind == "n":
            item, used = None, 0
        elif kind == "e":
            if any(other is ... for other in items):
                continue
            item, used = ..., source.randint(0, max(len(shape) - axis, 0))
        elif kind in "alz":
            own = () if kind == "z" else tuple(1 if source.random() < 0.2 else m for m in picked)
            item = array(own, "int64", source.choice(LAYOUTS), "small", len(items)).tolist()
            item = np.array(wrap(item, n), source.choice(["int64", "int8"]), order=source.choice("CF")).reshape(own)
            item = item.tolist() if kind == "l" else item
        elif kind == "m":
            used = source.choice([1, 1, 2])
            item = array(shape[axis : axis + used] or (2,), "bool", source.choice(LAYOUTS), seed=source.randrange(4))
        else:
            item, used = source.random() < 0.8, 0
        items.append(item)
        axis += used
    return items[0] if len(items) == 1 and source.random() < 0.5 else tuple(items)


def wrap(nested, n):
    return [wrap(item, n) for item in nested] if isinstance(nested, list) else nested % max(2 * n, 1) - n


def read(a, index):
    result = a[index]
    return result, np.shares_memory(a, result)


def write(a, index, value):
    a[index] = value
    return a


def like_selection(a, index, dropped):
    shape = np.shape(a[index])[dropped:]
    return array(shape, a.dtype.name, LAYOUTS[len(shape)], seed=9)


for trial in range(1500):
    shape = source.choice([(), (5,), (4, 3), (3, 4, 2), (2, 3, 2, 3), (3, 0, 2), (1, 4, 1)])
    dtype, layout = source.choice(DTYPES), source.choice(LAYOUTS)
    index = random_index(shape)
    label = f"{trial} {dtype} {shape} {layout}"
    case("ndarray.__getitem__", label, lambda: read(array(shape, dtype, layout), index))
    a = array(shape, dtype, layout)
    if trial % 3:
        case("ndarray.__setitem__", label, lambda: write(a, index, like_selection(a, index, trial % 3 - 1)))
    else:
        case("ndarray.__setitem__", label, lambda: write(a, index, 1))

ODD = [2, -3, (0, 0, 0), (..., ...), 1.0, [1.0], np.array([1.0]), np.float64(1), "a", 2**70, 2**63, slice(1.0, None)]
ODD += [
    slice(None, None, 0),
    slice(-(2**70), 2**70, 2**70),
    ([0, 1], [0, 1, 2]),
    [True, False, True],
    ([], [7]),
    ([], 7),
]
ODD += [(None,) * 63, np.uint8(1), np.True_, range(2), ((0, 1), (1, 2)), [[0], [1, 2]], {0}, np.array([1], "uint64")]
for nth, index in enumerate(ODD):
    case("ndarray.__getitem__", f"odd {nth}", lambda: array((2, 3))[index])
    case("ndarray.__setitem__", f"odd {nth}", lambda: write(array((2, 3)), index, 1))

VALUES = [[1, 2], [1, 2, 3], [[1, 2, 3]], np.ones((1, 3)), np.ones((2, 2, 3)), np.ones((1, 1, 3)), np.array(2.5), 2.5]
VALUES += [np.int64(300), 300, None, "7", np.ones(1), range(3), np.complex128(1 + 2j), 1j, np.ones(6), []]
for dtype in ["int8", "float32"]:
    for where, index in enumerate([0, (0, 1), (0, 1, ...), [0], np.ones((2, 3), bool), (slice(None), [0, 0, 2]), ...]):
        for nth, value in enumerate(VALUES):
            case("ndarray.__setitem__", f"{dtype} {where} {nth}", lambda: write(array((2, 3), dtype), index, value))

for nth, (to, origin) in enumerate([([1, 2, 3], slice(3)), (slice(1, None), slice(-1)), ([4, 3, 2, 1, 0], ...)]):
    a = np.arange(5)
    case("ndarray.__setitem__", f"overlap {nth}", lambda: write(a, to, a[origin]))

for dtype in ["uint8", "float64", "complex128"]:
    a, mask = array(1000, dtype), array(1000, "bool")
    mask[100:400] = False
    case(
        "ndarray.__getitem__",
        f"long mask {dtype}",
        lambda: (a[mask], a[::-1][mask[::-1]], write(a, mask, a[mask][::-1])),
    )

# Long enough to be shared among threads.
many = np.arange(120_000) * 7919 % 4001 - 2000
for shape in [(2001,), (2001, 3), (2, 2001)]:
    a, axis = np.arange(math.prod(shape)).reshape(shape), shape.index(2001)
    case("take", f"long {shape}", lambda: zlib.crc32(a.take(many, axis)))
    case(
        "repeat",
        f"long {shape}",
        lambda: (zlib.crc32(a.repeat(37, axis)), zlib.crc32(a.repeat(many[:2001] % 70, axis))),
    )
    case("ndarray.__getitem__", f"long {shape}", lambda: zlib.crc32(a[many]))
    case("ndarray.__getitem__", f"long and stray {shape}", lambda: a[many + np.arange(many.size) // 50_000])

for label, a in arrays(COMMON, kind="small"):
    case("ndarray.__iter__", label, lambda: list(a))
    case("ndarray.__len__", label, lambda: len(a))
    case("flatiter", label, lambda: (list(a.flat), len(a.flat), a.flat.copy(), np.asarray(a.flat), a.flat.base is a))
    for index in [0, -1, 30, slice(1, None, 2), ..., [0, 0], [[0], [-1]], array(a.size, "bool"), (1, 1), None]:
        case("flatiter", label, lambda: a.flat[index])
        case("flatiter", label, lambda: write(a.copy("K").flat, index, 1 if type(index) is int else [1, 0]).base)
    call("nonzero", a, message=a.ndim > 0)
    call("count_nonzero", a)
    for axis in [None, 0, -1, 2]:
        for positions in [0, [0, -1, 0], [[1], [9]], []]:
            call("take", a, positions, axis)
        call("take", a, [-9, 1, 9], axis, mode="wrap")
        call("take", a, [-9, 1, 9], axis, mode="clip")
        call("compress", [True, False, True], a, axis)
        for counts in [2, 0, [3], [1, 0, 2], -1]:
            call("repeat", a, counts, axis)
    for mode in ["raise", "wrap", "clip"]:
        b = a.copy("K")
        case("put", label, lambda: (np.put(b, [0, -1, 8, 0], [1, 0, 3], mode), b))
        call("choose", array(a.shape, "int8", kind="small"), [a, 1, a.copy(), 0], mode=mode)
    case("putmask", label, lambda: (np.putmask(b, array(a.shape, "bool"), [1, 0, 3]), b))
    case("copyto", label, lambda: (np.copyto(b, True, where=array(a.shape[-1:], "bool")), b))

call("take", [1, 2], np.array([1.0]))
call("take", [1, 2], [1.5])
call("take", [1, 2], [0], mode="x")
call("take", [1, 2], [0], out=np.zeros(1))
call("take", [1, 2], [0], out=np.zeros(2, int))
call("repeat", [1, 2], [1, -1])
call("choose", [0.0], [1])
call("choose", [0], [])
call("putmask", np.zeros(2, int), [True, True], np.array([1.5]))
call("putmask", np.zeros(2), [True], 1)
for value in [1.5, 300, -1, np.ones(2), [1, 2], np.int64(3)]:
    call("copyto", np.zeros(2, "uint8"), value)
call("copyto", [1], 1)
call("copyto", np.zeros(2), 1, where=[1, 0, 1])
call("copyto", np.zeros(2), 1, where=np.array([1, 0]))

flat = array((2, 3)).flat
case("flatiter", "steps", lambda: [(flat.index, flat.coords, x) for x in flat])
a = array((2, 3), layout="F")
case("ndarray.flat", "set", lambda: (setattr(a, "flat", [1, 2, 3, 4]), a))
case("ndarray.__delitem__", "", lambda: a.__delitem__(0))
case("ndarray.__getitem__", "as a method", lambda: (a.__getitem__((0, slice(None))), a.__setitem__((0, 1), 7), a))
case("ndarray.__iter__", "reversed", lambda: list(reversed(a)))

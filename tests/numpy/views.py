"""Attributes of arrays, the views and copies made from them, and their other forms: lists, bytes, buffers, pickles."""

import array as stdlib_array
import copy
import operator
import pickle
import struct
import weakref
import zlib

import numpy as np
from cases import COMMON, DTYPES, LAYOUTS, array, arrays, call, case


def view(name, label, a, make):
    def thunk():
        result = make()
        return result, np.shares_memory(a, result)

    case(name, label, thunk)


def changed(a, change):
    change(a)
    return a


for label, a in arrays(["int16", "complex128"], [(), (0,), (6,), (3, 4), (1, 6, 1), (2, 0, 3), (2, 3, 4)], LAYOUTS):
    for name in ["shape", "ndim", "size", "itemsize", "nbytes", "dtype", "T", "mT", "real", "imag", "device"]:
        case(f"ndarray.{name}", label, lambda: getattr(a, name))
    case("ndarray.flags", label, lambda: (a.flags.c_contiguous, a.flags["F"], a.flags.writeable, a.flags.fnc))
    for order in "CFAK":
        view("ravel", label + order, a, lambda: np.ravel(a, order))
        view("ndarray.flatten", label + order, a, lambda: a.flatten(order))
        view("copy", label + order, a, lambda: np.copy(a, order))
        view("asarray", label + order, a, lambda: np.asarray(a, order=order))
        view("array", label + order, a, lambda: np.array(a, order=order, ndmin=3))
        view("ndarray.astype", label + order, a, lambda: a.astype(a.dtype, order, copy=False))
        case("ndarray.tobytes", label + order, lambda: a.tobytes(order))
        call("zeros_like", a, order=order)
        for shape in [-1, (2, -1), (-1, 3, 2), (1, -1, 1), a.shape[::-1]]:
            view("reshape", f"{label} {order} {shape}", a, lambda: np.reshape(a, shape, order))
    view("ascontiguousarray", label, a, lambda: np.ascontiguousarray(a))
    view("asfortranarray", label, a, lambda: np.asfortranarray(a))
    view("asanyarray", label, a, lambda: np.asanyarray(a))
    view("ndarray.copy", label, a, a.copy)
    view("ndarray.reshape", label, a, lambda: a.reshape(-1, 2, copy=False))
    for axes in [None, (1, 0), (-1, 0, 1), (0, 0)]:
        view("transpose", label, a, lambda: np.transpose(a, axes))
    view("swapaxes", label, a, lambda: np.swapaxes(a, 0, -1))
    for axis in [None, 0, (0, -1)]:
        view("squeeze", label, a, lambda: np.squeeze(a, axis))
    for choice in [(), (1,), (-1, 1, 0), (9,), (0, -1, 0), (0, 1, 1)]:
        view("diagonal", label, a, lambda: np.diagonal(a, *choice))
    for shape in [(2, *a.shape), (2, 6, 3), ()]:
        view("broadcast_to", label, a, lambda: np.broadcast_to(a, shape))
    for dtype in ["uint16", "uint8", "int64"]:
        view("ndarray.view", label, a, lambda: a.view(dtype))
    case("ndarray.tolist", label, a.tolist)
    view("ndarray.conj", label, a, a.conj)
    case("ndarray.conjugate", label, lambda: a.conjugate(np.zeros(a.shape, complex)))
    case("ndarray.byteswap", label, a.byteswap)
    for index in [(), (0,), (-1,), (30,), (1, 2), ((1, 2, 3),)]:
        case("ndarray.item", label, lambda: a.item(*index))
    for convert in [bool, int, float, complex, operator.index, hash, lambda a: format(a, ".2f")]:
        case("ndarray", label, lambda: convert(a))
    case("ndarray.__copy__", label, lambda: (copy.copy(a), copy.deepcopy([a])))
    case("ndarray.__reduce__", label, lambda: pickle.loads(pickle.dumps(a, 2)))
    case("ndarray.data", label, lambda: (a.data.shape, a.data.itemsize, a.data.readonly, a.data.tobytes()))
    view("asarray", label + " memoryview", a, lambda: np.asarray(memoryview(a)))
    case("ndarray.data", label + " crc", lambda: zlib.crc32(a))
    case("ndarray.fill", label, lambda: changed(a.copy("K"), lambda b: b.fill(3)))
    case("ndarray.real", label, lambda: changed(a.copy("K"), lambda b: setattr(b, "real", 1)))
    case("ndarray.imag", label, lambda: changed(a.copy("K"), lambda b: setattr(b, "imag", 1)))
    case("ndarray.shape", label, lambda: changed(a[...], lambda b: setattr(b, "shape", (-1, 2))), message=False)
    case("ndarray.resize", label, lambda: changed(a.copy("K"), lambda b: b.resize(2, 5, refcheck=False)))
    call("shape", a)
    call("ndim", a)
    call("size", a, -1)

for label, a in arrays(DTYPES, [(5,)], ["C"]):
    case("ndarray.data", label, lambda: (bytes(a), bytearray(a)))
    if a.dtype.kind != "c":
        case("ndarray.data", label, lambda: memoryview(a).format)
    for protocol in [2, 4]:
        case("ndarray.__reduce__", label, lambda: pickle.loads(pickle.dumps((a, a[0], a.dtype), protocol)))
    case("ndarray.__reduce__", label, lambda: (a.__reduce__()[1:], a.dtype.__reduce__(), a[0].__reduce__()[1]))
    for casting in ["no", "safe", "same_kind"]:
        call("ndarray.astype", a, "float32", casting=casting)
    call("ndarray.astype", a, "int8", casting="same_value", message=False)

for label, a in arrays(COMMON, [(3,), (2, 3)], kind="small"):
    case("ndarray.__contains__", label, lambda: [x in a for x in [1, 7, [0, 1, 2], None, "a"]])

whole = np.arange(24)
parts = [whole[::2], whole[1::2], whole[::3], whole[5:9], whole[:5], whole.reshape(4, 6)[:, 1], whole[::-5], whole[:0]]
parts += [whole.view("uint8")[3::16], whole.reshape(4, 6)[1:, 2:4].T]
for i, a in enumerate(parts):
    case("shares_memory", str(i), lambda: [np.shares_memory(a, b) for b in parts])
    case("may_share_memory", str(i), lambda: [np.may_share_memory(a, b) for b in parts])

for shape in [4, (4, -1), (-1, 4), (-1, -1), (-2, 3), 2.0, (2.0, 3), (2**40, 2**40), [3, 2], np.array([3, 2])]:
    call("reshape", np.zeros(6), shape)
for thing in [1, [], [[1, 2]], ["a"], None, "abc", [[1], [2, 3]], range(3), [np.zeros(2)]]:
    call("shape", thing)
    call("size", thing)

a = array((2, 3))
case("ndarray.base", "", lambda: (whole.base, whole[1:][1:].base is whole, whole[[1]].base, a.T.copy().flags.owndata))
case("ndarray.flags", "repr", lambda: (repr(whole.flags), whole.flags.num, whole[::2].flags.num, np.True_.flags.num))
case("ndarray.flags", "key", lambda: whole.flags["x"])
case("ndarray.setflags", "off", lambda: changed(a.copy(), lambda b: b.setflags(write=False)))
case("ndarray.setflags", "view", lambda: changed(a.copy(), lambda b: b.setflags(write=False))[:].setflags(write=True))
case("ndarray.setflags", "bytes", lambda: np.frombuffer(bytes(8))[:].setflags(write=True))
case("ndarray.setflags", "on", lambda: changed(a.diagonal(), lambda b: b.flags.__setitem__("W", True)))
case("ndarray.resize", "view", lambda: whole[1:].resize(50))
case("ndarray.resize", "shared", lambda: whole.resize(50), message=False)
case("ndarray.getfield", "", lambda: array(3, "complex128").getfield("f8", 8))
case("ndarray.getfield", "beyond", lambda: whole.getfield("i4", 6))
case("ndarray.setfield", "", lambda: changed(np.arange(3), lambda b: b.setfield(1, "i4", 4)))
case("ndarray.__sizeof__", "", lambda: (whole.__sizeof__(), whole[:].__sizeof__()))
case("ndarray", "weak", lambda: (weakref.ref(whole)() is whole, weakref.ref(np.zeros(2))()))
case("ndarray", "generic", lambda: (repr(np.ndarray[int, np.dtype[np.float64]]), repr(np.floating[int])))


def grown():
    a = np.arange(4)
    a.resize((2, 3))
    return a


case("ndarray.resize", "alone", grown)

memory = bytearray(struct.pack("4d", 1, 2, 3, 4))
for options in [{}, {"dtype": "u2", "count": 3}, {"offset": 8}, {"offset": 3}, {"offset": 40}, {"count": 5}]:
    call("frombuffer", bytes(memory), **options)
call("frombuffer", bytes(memory), "i4", 2, 1)
call("frombuffer", b"")
call("frombuffer", whole[::2])
call("frombuffer", [1])
for name, raw in {"mixed": [0, 1, 2, 255], "true": [2, 1, 3] * 50, "late": [0] * 130 + [1, 9]}.items():
    case("argmax", f"{name} bytes", lambda: np.frombuffer(bytes(raw), bool).argmax())
    case("argmin", f"{name} bytes", lambda: np.frombuffer(bytes(raw), bool).argmin())
lent = np.frombuffer(memory)
case("frombuffer", "shared", lambda: (lent.fill(7), memory))
case("frombuffer", "locked", lambda: memory.append(0), message=False)
lent = None
case("frombuffer", "released", lambda: memory.append(0))
for code in "bBhHiIlLqQfd":
    items = stdlib_array.array(code, [1, 2, 3])
    case("asarray", code, lambda: (changed(np.asarray(items), lambda b: b.fill(5)), items.tolist(), np.array([items])))
case("asarray", "strided memoryview", lambda: np.asarray(memoryview(bytes(range(9)))[::-2]))
case("ndarray.data", "write", lambda: changed(np.zeros((2, 2)), lambda b: b.data.__setitem__((1, 0), 2.5)))
case("ndarray.data", "pack_into", lambda: changed(np.zeros(2), lambda b: struct.pack_into("d", b, 8, 2.5)))
for layout in [(), (1,), (0, (2,)), (0, (2, 1)), (0, (1,)), (3, (-1,)), (2, (-1,)), (2,)]:
    call("ndarray", (4,), "u1", b"12345", *layout)
call("ndarray", (2, 2), "u1", b"12345", order="F")
case("ndarray", "blank", lambda: np.ndarray((2, 3), int).shape)

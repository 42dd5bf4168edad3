"""Moving axes, joining, splitting, editing and padding."""

import numpy as np
from cases import LAYOUTS, array, arrays, call, case
from numpy.lib.stride_tricks import as_strided, sliding_window_view

for _, a in arrays(["int16", "float64"]):
    for name in ("atleast_1d", "atleast_2d", "atleast_3d", "flip", "fliplr", "flipud", "permute_dims", "unstack"):
        call(name, a)
    for axis in (0, -1, 2, (0, 2), (1, 1)):
        call("expand_dims", a, axis)
        call("flip", a, axis)
    for source, destination in [(0, -1), (2, 0), ([0, 1], [2, 0]), ([0, 1], 0)]:
        call("moveaxis", a, source, destination)
    for axis, start in [(1, 0), (0, 2), (0, -1), (0, 5)]:
        call("rollaxis", a, axis, start)
    for k in (0, 1, 2, -1):
        call("rot90", a, k)
    call("rot90", a, axes=(2, 0))
    for shift, axis in [(1, None), (-9, 0), (2, -1), ((1, 2), (0, 1)), (1, (0, -1)), ([1, 2], 0), (np.int64(1), 1)]:
        call("roll", a, shift, axis)
    for reps in (0, 1, 2, (2, 1), (1, 2, 1, 2)):
        call("tile", a, reps)
    for shape in (0, 5, (2, 9), (), -1):
        call("resize", a, shape)
    other = array(a.shape, "float32", seed=1)
    for name in ("stack", "hstack", "vstack", "dstack", "column_stack", "block", "concat"):
        call(name, [a, a])
        call(name, [a, other])
    call("stack", (a, a), -1, dtype="complex64")
    call("block", [[a, other], [other, a]])
    for parts in (1, 3, [1, 2], [5, 2], 0):
        for name in ("split", "array_split", "hsplit", "vsplit", "dsplit"):
            call(name, a, parts, message=parts != 0)
    call("array_split", a, 3, -1)
    for axis in (None, 0, -1):
        call("append", a, other, axis)
        for places in (0, -1, 9, [0], [2, 0, 2], [], slice(None, None, 2), slice(1, 3), np.array([True, False, True])):
            call("delete", a, places, axis)
            call("insert", a, places, 7.5, axis)
call("atleast_2d", 1, [2, 3])
for name in ("stack", "hstack", "vstack", "column_stack", "block"):
    call(name, [])
    call(name, [[1, 2], [3]])
    call(name, [1, 2.5])
    call(name, array((2, 3)))
call("vstack", (x for x in [1]))
call("hstack", [[1.5], [2]], dtype=int)
call("hstack", [[1.5], [2]], dtype=int, casting="unsafe")
call("stack", [[1], [2]], out=np.zeros((2, 1)))
call("block", [[1, 2], 3])
call("block", [(1, 2)], message=False)
for places, values, axis in [(1, [7, 8, 9], 1), ([1], [[7], [8], [9]], 1), ([1], [7, 8, 9], 1), ([0, 4], [7, 8], 1)]:
    call("insert", array((3, 4), "int32"), places, values, axis)
call("insert", [1, 2], 1.0, 3, message=False)
call("delete", [1, 2], [1.0])
for zeros in ([0, 0, 1, 0, 2, 0], (0, 0), [], np.array([0.0, 1.0]), np.diag([0, 1, 0])):
    for trim in ("fb", "f", "B", "x"):
        call("trim_zeros", zeros, trim)
call("trim_zeros", np.diag([0, 1, 0]), axis=-1)

for shapes in [(), (3,), ((2, 1), (3,)), ((1,), (2, 3), (4,)), ((0,), (1, 1)), ((-1,),)]:
    call("broadcast_shapes", *shapes)
    case("broadcast_arrays", repr(shapes), lambda: [a.tolist() for a in np.broadcast_arrays(*map(np.ones, shapes))])

MODES = [(mode, {}) for mode in "constant edge linear_ramp maximum mean median minimum reflect symmetric wrap".split()]
MODES += [("constant", {"constant_values": (1.5, 2)}), ("linear_ramp", {"end_values": (5, 1.5)})]
MODES += [("mean", {"stat_length": 2}), ("maximum", {"stat_length": (1, 9)}), ("edge", {"end_values": 1})]
MODES += [("reflect", {"reflect_type": "odd"}), ("symmetric", {"reflect_type": "odd"}), ("nearest", {})]
for seed, (mode, options) in enumerate(MODES):
    for _, a in arrays(["int16", "float32", "float64"], [(0,), (1,), (4,), (9, 2)], seed=seed % 6):
        call("pad", a, 1, mode, **options)
        call("pad", a, (3, 11), mode, **options)
    call("pad", array((2, 3, 2)), ((0, 1), (2, 0), (1, 1)), mode, **options)
for width in (-1, 1.5, [[1], [2]], {1: 2}, {-1: (1, 0), 0: 1}, (1, 2, 3)):
    call("pad", [[1, 2]], width, message=width != (1, 2, 3))
call("pad", [[1, 2]], 1, constant_values=((3, 4), (5, 6)))
call("pad", [[1, 2]], 1, lambda line, widths, axis, options: line.put(0, options["first"] + axis), first=7)
case("pad", "empty", lambda: np.pad([1, 2], 2, "empty")[2:4])

for label, a in arrays(["int8", "float64"], [(6,), (3, 4)], LAYOUTS):
    for window, axis in [(2, None), (3, -1), ((2, 2), None), ((2, 2), (0, 0)), (9, 0)]:
        case("lib", f"windows {label} {window}", lambda: sliding_window_view(a, window, axis), message=False)
    case("lib", f"strided {label}", lambda: as_strided(a, (2, 2), (a.strides[0], a.strides[-1])))
line = np.arange(6)
case("lib", "writes through", lambda: (as_strided(line[1:], (2,), (16,)).fill(9), line))
case("lib", "outside", lambda: as_strided(line, (7,), (8,), check_bounds=True), message=False)

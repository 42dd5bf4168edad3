"""Ranges, grids, and diagonal and triangular matrices."""

import numpy as np
from cases import COMMON, array, arrays, call, case

ENDS = [(0, 1), (0.1, 7.3), (5, -2.5), (2, 2), (0, 5e-324), (0, np.inf), (1j, 3), (True, 4), (np.float32(0.1), 3)]
ENDS += [(np.float32(0.1), np.float32(3)), (np.int8(-100), np.int8(100)), (np.float64(1), 2), (np.float16(1), 9.7)]
ENDS += [
    ([0, 1], 5),
    (array(3), array((2, 1))),
    (array(3, "float32"), 0.7),
    ([1, 2], [1, 5]),
    (0.5, array((3, 2), layout="F")),
]
for start, stop in ENDS:
    for num in (0, 1, 2, 11):
        call("linspace", start, stop, num, retstep=True)
        call("linspace", start, stop, num, endpoint=False, axis=-1)
for dtype in COMMON:
    call("linspace", -3.5, 20, 9, dtype=dtype)
call("linspace", 0, 2 * np.pi)
call("linspace", 0, 1, -1)
call("linspace", 0, 1, 2.5)
call("linspace", 0, 1, 3, device="gpu")
for start, stop in [(1, 3), (-2.5, -0.1), (np.float32(1), np.float32(2)), ([1, 2], 3), (1j, 2), (0, 1)]:
    for name in ("logspace", "geomspace"):
        for num in (0, 1, 6):
            call(name, start, stop, num, ulps=16)
        call(name, start, stop, 4, endpoint=False, axis=-1, ulps=16)
call("logspace", 0, 10, 11, base=2, dtype=int)
call("logspace", 0, 2, 3, base=[2, 3], axis=-1, ulps=4)
call("geomspace", 1, 1000, 4, dtype="float32", ulps=4)

for vectors in [(), ([1, 2],), (array(3), [1, 2]), (array(2, "int8"), array((2, 2)), array(3)), (1, [])]:
    for indexing in ("xy", "ij", "yx"):
        call("meshgrid", *vectors, indexing=indexing)
        call("meshgrid", *vectors, indexing=indexing, sparse=True)
case("meshgrid", "views", lambda: [x.tolist() for x in np.meshgrid([1, 2], [3, 4, 5], copy=False)])
for shape in [(), (3,), (2, 0), (2, 3, 2)]:
    call("indices", shape)
    call("indices", shape, "float32", sparse=True)
    call("fromfunction", lambda *i, k: sum(i) * k, shape, k=2)
    call("fromfunction", lambda *i: i, shape, dtype=int)
for lines in [([0, 2], [1]), ([True, False, True], []), (range(2), array(3, "int8"), (1,)), ([[1]],)]:
    call("ix_", *lines)

s_ = np.s_
for key in [s_[:4], s_[0.1:1:0.2], s_[-1:1:5j], s_[2:3:1j], s_[:2, 1:4], s_[0:1:0.3, -1:1:4j], s_[0:3:2j, 5:0:-2, :2]]:
    case("mgrid", repr(key), lambda: np.mgrid[key])
    case("ogrid", repr(key), lambda: np.ogrid[key])
v, m = array(3, "float32"), array((3, 2), "int8")
KEYS = [s_[1:4], s_[0, v, 2.5], s_[v, v], s_[[1, 2], 0:1:3j], s_[m, m], s_[m, v], s_["1", m, m], s_["0,2", v, v]]
KEYS += [s_["1,2,0", v, v], s_["0,3,1", v], s_[1, 2], s_[np.int8(1), 2], s_[v, "0"], s_[True, False], s_[1:4, 4:7]]
for i, key in enumerate(KEYS):
    case("r_", f"key {i}", lambda: np.r_[key])
    case("c_", f"key {i}", lambda: np.c_[key])
case("s_", "slices", lambda: (np.s_[1:], np.s_[1, ::2]))
case("index_exp", "slices", lambda: (np.index_exp[1:], np.index_exp[1, ::2]))

for k in (-5, -1, 0, 2, 5):
    for n, columns in [(0, None), (3, None), (2, 5), (5, 2)]:
        call("eye", n, columns, k)
        call("eye", n, columns, k, "int8", "F")
        call("tri", n, columns, k)
        call("tril_indices", n, k, columns)
        call("triu_indices", n, k, columns)
    for _, a in arrays(["bool", "int8", "complex128"], [(0,), (3,), (3, 4), (4, 2), (2, 3, 3)], seed=k % 6):
        for name in ("diag", "diagflat", "tril", "triu", "tril_indices_from", "triu_indices_from"):
            if a.ndim < 3 or name != "diagflat":
                call(name, a, k)
    call("mask_indices", 3, np.triu, k)
call("eye", -1)
call("identity", 3)
call("identity", 2, bool)
call("diag_indices", 3)
call("diag_indices", 2, 3)
for label, a in arrays(
    ["int32", "float64"], [(3,), (3, 3), (7, 2), (2, 4), (2, 2, 2), (2, 3, 2)], ["C", "F", "strided"]
):
    call("diag_indices_from", a)
    for value, wrap in [(7, False), ([1.5, 2], False), (9, True)]:
        case("fill_diagonal", f"{label} {value}", lambda: (np.fill_diagonal(a, value, wrap), a))
for _, a in arrays(COMMON, [(0,), (4,), (2, 2)]):
    call("vander", a, ulps=8)
    call("vander", a, 3, increasing=True, ulps=8)
call("vander", array(5), 7)
call("vander", [1, 2], 0)

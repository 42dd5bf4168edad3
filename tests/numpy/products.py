"""`dot`, `@` and their relatives. Sums of floats get a tolerance, and everything else is exact."""

import operator

import numpy as np
from cases import COMMON, DTYPES, LAYOUTS, array, call, case

CLOSE = {"tolerance": 1e-13, "floor": 100.0}
PAIRS = [((3,), (3,)), ((0,), (0,)), ((70,), (70,)), ((2, 3), (3,)), ((3,), (3, 4)), ((2, 3), (3, 4)), ((2, 0), (0, 3))]
PAIRS += [((0, 2), (2, 3)), ((19, 23), (23, 17)), ((19, 23), (23,)), ((23,), (23, 17)), ((30, 1), (1, 9)), ((), (3,))]
PAIRS += [((), ()), ((2, 3, 4), (4,)), ((2, 3, 4), (4, 2)), ((4,), (2, 4, 3)), ((2, 1, 3, 4), (3, 4, 2)), ((2,), (3,))]
PAIRS += [((2, 3), (4, 2))]

for i, dtype in enumerate(DTYPES):
    for j, (left, right) in enumerate(PAIRS):
        a = array(left, dtype, LAYOUTS[(i + j) % 6], "awkward" if "int" in dtype else "unit")
        b = array(right, dtype, LAYOUTS[(i + 2 * j) % 5], "awkward" if "int" in dtype else "unit", seed=1)
        close = {"tolerance": 1e-13, "floor": 1.0}
        call("dot", a, b, **close, layout=max(a.ndim, b.ndim) < 3)
        call("matmul", a, b, **close, layout=max(a.ndim, b.ndim) < 3)
        if dtype in COMMON:
            call("inner", a, b.T, **close, layout=False)
            call("vdot", a, b, **close)
for first in COMMON + ["int8", "uint64", "complex64"]:
    for second in COMMON:
        a, b = array((2, 3), first), array((3, 2), second, seed=1)
        case("ndarray.__matmul__", f"{first} {second}", lambda: a @ b, **CLOSE)
        case("ndarray.dot", f"{first} {second}", lambda: a[0].dot(b[:, 0]), **CLOSE)
        case("ndarray.__imatmul__", f"{first} {second}", lambda: operator.imatmul(b, a[:, :2]), **CLOSE, message=False)
for length in [*range(1, 18), 31, 32, 200]:
    call("dot", array(length), array(length, seed=1), **CLOSE)

square = array((3, 3))
for other in [[1, 2, 3], (1.0, 2.0, 3.0), range(3), 2, np.float64(2)]:
    case("ndarray.__matmul__", repr(other), lambda: square @ other, **CLOSE)
    case("ndarray.__rmatmul__", repr(other), lambda: other @ square, **CLOSE)
for out in [
    np.zeros((3, 3)),
    np.zeros((3, 3), "f4"),
    np.zeros((3, 3), order="F"),
    np.zeros((3, 2)),
    np.zeros((2, 3, 3)),
]:
    call("dot", square, square, out=out, **CLOSE)
    call("matmul", square, square, out=out, **CLOSE)
call("matmul", square, square, dtype="float32", **CLOSE)
call("matmul", array((2, 2, 3)), array((3, 3, 2)), message=False)
case("matmul", "in place", lambda: (np.matmul(square, square, out=square) is square, square), **CLOSE)
for values in [[1e200, 1], [np.inf, 1], [np.nan, 1]]:
    for name in ["dot", "matmul"]:
        call(name, values, [1e200, 0])
        call(name, [values, values], [[0, 1e200], [1, 1]])

for dtype in COMMON + ["int8", "float16"]:
    for long, short in [(1, 1), (7, 3), (8, 4), (3, 7), (4, 9), (4, 4), (1100, 5), (60, 21), (20, 60)]:
        a, v = array(long, dtype, "strided"), array(short, dtype, kind="small", seed=1)
        for mode in ["valid", "same", "full"]:
            call("correlate", a, v, mode, **CLOSE)
            call("convolve", a, v, mode, **CLOSE)
for a, v, mode in [([], [1], 0), ([1], [], 1), (1, [1, 2], 2), ([1], [1], "most"), ([1], [1], 3)]:
    call("correlate", a, v, mode)
    call("convolve", a, v, mode)
call("correlate", [[1]], [1], message=False)

for dtype in COMMON[1:]:
    exact = CLOSE if dtype == "complex128" else {}
    for left, right in [((3,), (3,)), ((4, 3), (3,)), ((2, 1, 3), (4, 3)), ((2,), (2,)), ((), (3,)), ((3, 3), (3, 3))]:
        a, b = array(left, dtype), array(right, dtype, "reversed", seed=1)
        call("cross", a, b, **exact)
        call("outer", a, b, **exact)
        call("kron", a, b, **exact, layout=False)
        for name in ["vecdot", "matvec", "vecmat"]:
            call(name, a, b, **CLOSE, message=False, layout=False)
    a, b = array((3, 4, 2), dtype), array((4, 3, 3), dtype, seed=1)
    call("cross", a, b[..., :2], axisa=0, axisb=1, axisc=1, **exact)
    call("vecdot", a, a, axis=1, keepdims=True, **CLOSE, layout=False)
    for axes in [0, 1, (0, 1), ([1, 0], [0, 1]), ([-3], [-1]), ([0, 0], [1, 2])]:
        call("tensordot", a, b, axes, **CLOSE)
    call("tensordot", a, a, 3, **CLOSE)
    call("matrix_transpose", a)
call("matrix_transpose", [1])

SUMS = {
    "ij,jk->ik": [(2, 3), (3, 4)],
    "ij,jk": [(2, 3), (3, 4)],
    "ba,Ab": [(2, 3), (4, 2)],
    "i,i": [(5,), (5,)],
    "i,j": [(2,), (3,)],
    "ij,ij->i": [(4, 3), (4, 3)],
    "ij,ij->ij": [(4, 1), (4, 3)],
    "ij,ij->": [(1, 3), (4, 3)],
    "ii": [(3, 3)],
    "ii->i": [(3, 3)],
    "iji->ji": [(2, 3, 2)],
    "iii": [(2, 2, 2)],
    "ji": [(2, 3)],
    "ijk->j": [(2, 3, 4)],
    "bij, bjk -> bik": [(2, 3, 4), (2, 4, 2)],
    "...ij,...j->...i": [(2, 1, 3, 4), (5, 4)],
    "i...,i": [(2, 3, 4), (2,)],
    ",ij": [(), (2, 2)],
    "ij,jk,kl->il": [(2, 3), (3, 9), (9, 2)],
    "i,ij,j": [(2,), (2, 3), (3,)],
    "ia,ja,ka,k->ij": [(2, 3), (4, 3), (2, 3), (2,)],
    "ij,j": [(0, 3), (3,)],
}
WRONG = {"ij,j->k": [(2, 3), (3,)], "ij->ii": [(2, 2)], "i": [(2, 2)], "ijk": [(2, 2)], "i,i": [(2,)], "i1": [(2, 2)]}
for dtype in COMMON:
    for subscripts, shapes in SUMS.items():
        operands = [array(shape, dtype, kind="small", seed=at) for at, shape in enumerate(shapes)]
        call("einsum", subscripts, *operands, layout=False)
for subscripts, shapes in WRONG.items():
    call("einsum", subscripts, *map(array, shapes))
call("einsum", "i,i", [1, 2], [1, 2, 3], message=False)
call("einsum", [[1, 2], [3, 4]], [0, 1], [5, 6], [1], [0])
call("einsum", "ij,j", [[1, 2], [3, 4]], [5, 6], out=np.zeros(2), optimize=True)
case("einsum", "writes through", lambda: (np.einsum("ii->i", square).fill(7), square), **CLOSE)

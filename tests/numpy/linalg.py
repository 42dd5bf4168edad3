"""`numpy.linalg`. Small factors must have NumPy's signs and order. Large ones must only be right."""

import numpy as np
from cases import LAYOUTS, array, call, case

CLOSE = {"tolerance": 1e-10, "floor": 1.0}
linalg = np.linalg


def check(name, *args, **kwargs):
    call(f"linalg.{name}", *args, **CLOSE, **kwargs)


def adjoint(a):
    return a.mT.conj()


def eig_up_to_rounding(a):
    """A last bit can cost a sweep more, which flips signs and can reorder a complex matrix's eigenvalues."""
    values, vectors = linalg.eig(a)
    order = values.real.argsort() if a.dtype.kind == "c" else np.arange(len(a))
    return values[order], (vectors * np.sign(vectors[0].real))[:, order], np.sort(linalg.eigvals(a).real)


def check_eig(a):
    if np.shape(a)[-1] < 5:
        check("eig", a)
        check("eigvals", a)
    else:
        case("linalg.eig", f"{a.dtype} {a.shape}", lambda: eig_up_to_rounding(a), **CLOSE)


def on_square(a):
    check_eig(a)
    for name in ["inv", "det", "slogdet", "cond"]:
        check(name, a)
    for triangle in "LU":
        check("eigh", a, triangle)
        check("eigvalsh", a, triangle)
    check("cholesky", a)


def on_any(a):
    for mode in ["reduced", "complete", "r", "raw"]:
        check("qr", a, mode, layout=mode != "raw" and a.ndim == 2)
    check("svd", a, full_matrices=False)
    check("svd", a)
    for name in ["svdvals", "pinv", "matrix_rank"]:
        check(name, a)


for i, dtype in enumerate(["float64", "complex128", "float32", "complex64", "int64"]):
    kind = "plain" if dtype == "int64" else "unit"
    for j, shape in enumerate([(0, 0), (1, 1), (2, 2), (3, 3), (5, 5), (2, 3, 3), (0, 2, 2)] + [(12, 12)] * (i < 2)):
        a = array(shape, dtype, LAYOUTS[(i + j) % 5], kind, seed=j)
        on_square(a)
        positive = a @ adjoint(a) + np.eye(shape[-1], dtype=dtype)
        check("cholesky", positive)
        check("cholesky", positive, upper=True)
        check("svd", positive, hermitian=True, layout=False)
        for sides in [shape[-1:], (shape[-1], 2), (2, 1, shape[-1], 1)]:
            check("solve", a, array(sides, "float32", kind="unit"), layout=False)
        for n in [0, 1, 2, 3, 6, -2]:
            check("matrix_power", a, n, layout=False)
    for j, shape in enumerate(
        [(1, 1), (2, 2), (4, 4), (3, 2), (2, 3), (5, 4), (4, 5), (9, 3), (3, 9), (1, 4), (2, 3, 2)]
    ):
        a = array(shape, dtype, LAYOUTS[(i + j) % 5], kind, seed=j)
        on_any(a)
        for sides in [shape[:1], (shape[0], 2)]:
            check("lstsq", a, array(sides, dtype, kind=kind, seed=20), layout=False)
for seed in range(12):
    a = array((4 + seed % 5,) * 2, kind="unit", seed=30 + seed)
    check_eig(a)
    check("eigh", a)
    check("svd", a)

# Matrices from textbooks, whose structure takes the short cuts in each method.
for a in [
    [[1, 2], [3, 4]],
    [[2, 1], [1, 2]],
    [[4, 1], [2, 3]],
    [[0, 1], [1, 0]],
    [[0, -1], [1, 0]],
    [[3, 0], [0, -2]],
    [[0.9, 0.5], [0.1, 0.5]],
    [[1, 1], [1, 0]],
    [[2, 1], [0, 3]],
    [[2, 0], [1, 3]],
    [[1, 1], [0, 1]],
    [[1, 2], [2, 4]],
    [[0, -1j], [1j, 0]],
    [[2, 0, 0], [0, 3, 4], [0, 4, 9]],
    [[4, 12, -16], [12, 37, -43], [-16, -43, 98]],
    [[6, 1, 1], [4, -2, 5], [2, 8, 7]],
    [[1, 1e4, 0], [1e-4, 2, 1e4], [0, 1e-4, 4]],
    np.eye(3),
    np.zeros((2, 2)),
    np.diag([3.0, 1, 2]),
]:
    on_square(np.array(a))
    on_any(np.array(a))
for a in [np.zeros((0, 3)), np.zeros((3, 0))]:
    on_any(a)
    check("lstsq", a, np.ones(len(a)))
check("lstsq", [[1, 1], [1, 1], [1, 1]], [1, 2, 3])
check("lstsq", np.eye(2), [1, 2, 3])
check("matrix_rank", np.arange(16).reshape(4, 4))
check("matrix_rank", np.diag([1, 1e-3]), 0.01)
check("pinv", np.diag([1, 1e-3]), rtol=0.01)
for scale in [1e-200, 1e200]:
    for name in ["eigvals", "eigvalsh", "svdvals"]:
        call(f"linalg.{name}", array((3, 3)) * scale, tolerance=1e-12)

for a in [[1, 2], [[1, 2, 3], [4, 5, 6]], np.eye(2, dtype="float16"), np.full((3, 3), np.nan)]:
    on_square(a)
    check("svd", a)
for b in [1, [1, 2, 3], np.ones((3, 2))]:
    check("solve", np.eye(2), b)
check("solve", np.ones((40, 40)), np.ones(40))
check("det", np.zeros((40, 40)))
check("det", np.eye(3) * 1e200)
check("qr", np.eye(2), "other")
check("eigh", np.eye(2), "X")
check("matrix_power", np.eye(2), 1.5)
case("linalg.LinAlgError", "", lambda: issubclass(linalg.LinAlgError, ValueError))
case("linalg.slogdet", "fields", lambda: (repr(found := linalg.slogdet(np.eye(2))), found.sign, found.logabsdet))


def large(dtype, n):
    source = np.random.default_rng(n)
    a = source.normal(size=(n, n)) + (1j * source.normal(size=(n, n)) if dtype is complex else 0)
    positive, tall = a @ adjoint(a) + np.eye(n), a[:, : n // 2]
    (values, vectors), (real_values, basis) = linalg.eig(a), linalg.eigh(positive)
    left, singular, right = linalg.svd(tall, full_matrices=False)
    errors = [a @ vectors - vectors * values, positive @ basis - basis * real_values, (left * singular) @ right - tall]
    errors += [linalg.norm(vectors, axis=0) - 1, np.sort(abs(linalg.eigvals(a))) - np.sort(abs(values))]
    found = [
        linalg.inv(a),
        linalg.solve(a, tall),
        linalg.cholesky(positive),
        *linalg.qr(a),
        *linalg.qr(tall, "complete"),
    ]
    found += [linalg.pinv(tall.T), abs(linalg.svd(tall.T).U)]
    spectra = [np.sort(abs(values)), real_values, linalg.eigvalsh(positive), singular, linalg.svdvals(a)]
    return (
        [bool(abs(error).max() < 1e-10) for error in errors],
        [x[::9, ::9].copy() for x in found],
        spectra,
        linalg.slogdet(a),
    )


for dtype in [float, complex]:
    for n in [30, 90]:
        case("linalg.eig", f"large {dtype} {n}", lambda: large(dtype, n), **CLOSE)

for dtype in ["float64", "float32", "float16", "complex128", "int8", "bool"]:
    for shape in [(), (0,), (5,), (40,), (3, 4), (2, 3, 4)]:
        x = array(shape, dtype, "F", "unit" if "float" in dtype else "plain")
        check("norm", x)
        check("norm", x, keepdims=True)
        for order in (
            [None, 1, 2, 3, 0, -1, -2, 0.5, np.inf, -np.inf, "fro", "nuc"] if shape and dtype != "bool" else []
        ):
            check("norm", x, order)
            if dtype in ("float64", "complex128"):
                check("norm", x, order, -1, True)
                check("norm", x, order, (-1, 0))
                check("vector_norm", x, ord=order, keepdims=True)
                check("matrix_norm", x, ord=order)
call("linalg.norm", array((9, 20)), axis=1)
check("vector_norm", array((2, 3, 4)), axis=(2, 0))
for p in [1, -1, 2, -2, np.inf, "fro"]:
    check("cond", array((2, 3, 3)), p)
    check("cond", [[1, 0], [1, 0]], p)

chain = [array(shape, kind="unit") for shape in [(4,), (4, 9), (9, 2), (2, 7), (7,)]]
for start, end in [(0, 5), (0, 4), (1, 5), (1, 4), (1, 3), (1, 2)]:
    check("multi_dot", chain[start:end])
cube = array((2, 3, 6), kind="unit")
check("tensorsolve", cube, array((2, 3)))
check("tensorsolve", cube.transpose(2, 0, 1), array((2, 3)), axes=(0,))
check("tensorinv", cube)
for name in ["diagonal", "trace", "matrix_transpose"]:
    check(name, cube)
for name in ["cross", "outer", "matmul", "vecdot", "tensordot"]:
    check(name, array(3), array(3, seed=1))
    check(name, array((3, 3)), array((3, 3), seed=1))

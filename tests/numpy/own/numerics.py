"""What products and random numbers promise beyond agreeing with NumPy."""

import subprocess
import sys

import numpy as np

source = np.random.default_rng(0)

# An inner product depends on neither strides nor alignment.
for dtype in ["float32", "float64"]:
    for length in [5, 16, 49, 1000]:
        a, b = source.normal(size=(2, 2 * length + 1)).astype(dtype)
        assert a[1::2] @ b[1::2] == a[1::2].copy() @ b[1::2].copy()
        assert a[1:] @ b[1:] == a[1:].copy() @ b[1:].copy()

# Nor does a larger product depend on where its factors lie.
flat, vector = source.normal(size=64 * 80 + 8), source.normal(size=88)
for start in range(8):
    matrix, x = flat[start : start + 64 * 80].reshape(64, 80), vector[start : start + 80]
    assert (matrix @ x == matrix.copy() @ x.copy()).all()
    assert (x[:64] @ matrix == x[:64].copy() @ matrix.copy()).all()

# Products that are cut into tiles are right, and the same on any number of threads.
for rows, depth, columns in [(401, 30, 777), (9001, 300, 1), (1, 300, 9001), (385, 20, 385)]:
    a, b = source.integers(-9, 9, (rows, depth)), source.integers(-9, 9, (depth, columns))
    expected = sum(a[:, [k]] * b[k] for k in range(depth))
    for dtype in ["int64", "float32", "float64", "complex128"]:
        assert (a.astype(dtype) @ b.astype(dtype) == expected).all()
CODE = (
    "import numpy as np, zlib; a = np.random.default_rng(1).random((800, 500)); print(zlib.crc32((a @ a.T).tobytes()))"
)
assert len({subprocess.check_output([sys.executable, f"--threads={count}", "-c", CODE]) for count in (1, 2, 5)}) == 1

# A draw that fails leaves the stream alone.
before = source.bit_generator.state
for wrong in [
    lambda: source.normal(0, [1, -1]),
    lambda: source.integers([0, 5], 5),
    lambda: source.random(2**62),
    lambda: source.integers([1], size=2**61),
    lambda: source.multivariate_hypergeometric([1, 2], 1, method="count"),
    lambda: source.choice(["a", "b"], 2),
    lambda: np.random.MT19937().jumped(),
]:
    try:
        wrong()
    except ValueError, MemoryError, NotImplementedError:
        assert source.bit_generator.state == before
    else:
        raise AssertionError("it did not fail")

# These send NumPy's rejection loops round for ever.
assert np.random.zipf(1e4) == 1
assert abs(np.random.vonmises(1, 1e20) - 1) < 1e-6

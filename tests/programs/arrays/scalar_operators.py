"""Operators on elements give NumPy's types and bits, between dtypes and with Python's numbers on either side."""
import random
import warnings
from zlib import crc32

import numpy as np

DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64 complex64 complex128".split()
OPERATORS = "+ - * / // % & | ^ << >> < <= == != > >=".split()
CONSTANTS = ["3", "-2", "300", "0.1", "-0.0", "True", "2j", "i", "i * 0.25"]
rng = random.Random(4)


def sample(dtype):
    if dtype.startswith(("float", "complex")):
        edges = [0.0, -0.0, 1.0, 3e38, np.inf, np.nan]
        values = np.array([rng.uniform(-9, 9) for _ in range(18)] + rng.sample(edges, 6))
        return (values if dtype[0] == "f" else values.astype(complex) + 0.5j).astype(dtype)
    edges = [0, 1, -1, 127, -128, 2**31 - 1, -(2**63), 2**63 - 1]
    return np.array([rng.randint(1, 9) for _ in range(16)] + rng.sample(edges, 8)).astype(dtype)


for _ in range(120):
    a, b = sample(rng.choice(DTYPES)), sample(rng.choice(DTYPES))
    operands = ["a[i]", rng.choice(["b[i]", "a[-i]", rng.choice(CONSTANTS)])]
    rng.shuffle(operands)
    expression = f"({operands[0]}) {rng.choice(OPERATORS)} ({operands[1]})"
    scope = {}
    exec(f"def run(a, b, out):\n  for i in range(len(a)):\n    out.append({expression})", scope)
    out, error = [], None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            scope["run"](a, b, out)
        except (TypeError, OverflowError, ZeroDivisionError) as e:
            error = isinstance(e, TypeError) or type(e).__name__
    print(a.dtype, b.dtype, expression, len(out), error, len(caught), crc32(repr(out).encode()))

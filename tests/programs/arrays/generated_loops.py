"""Random loops over arrays, views and scalars leave what NumPy leaves. Arguments: the first seed, and how many."""

import random
import sys
import warnings
from zlib import crc32

import numpy as np

DTYPES = ["float64"] * 4 + ["int64"] * 2 + "float32 float32 int32 uint8 int8 uint16 uint64 bool complex128".split()
VIEWS = ["{}", "{}", "{}", "{}[::-1]", "{}.copy()", "{}[:, ::-1]", "np.asfortranarray({})"]
INDEXES = ["i", "i", "i", "i - 1", "n - 1 - i", "(i * 7) % n", "i // 2", "p[i]", "0", "-1", "i + 1"]
COLUMNS = ["0", "1", "-1", "j", "j", "i % w"]
PLACES = ["a[I, J]", "b[I, J]", "c[I][J]", "x[I]", "y[I]", "a.T[J, I]"]
SCALARS = PLACES * 3 + ["s", "t", "s", "2", "0.5", "-1", "0", "i", "True", "300", "1e30", "len(V)", "V[-1]", "V.sum()"]
SCALARS += [
    "(S + S)",
    "(S - S)",
    "(S * S)",
    "(S + S)",
    "(S * S)",
    "(S / S)",
    "(S // S)",
    "(S % S)",
    "(S < S)",
    "(S == S)",
]
SCALARS += [
    "(S & 3)",
    "(S >> 1)",
    "(-S)",
    "abs(S)",
    "max(S, S)",
    "min(S, S)",
    "float(S)",
    "int(S)",
    "(S if S > S else S)",
]
SCALARS += [
    "np.sqrt(S)",
    "np.maximum(S, S)",
    "np.float32(S)",
    "np.int32(S)",
    "np.sign(S)",
    "np.isnan(S)",
    "np.floor(S)",
]
SCALARS += ["np.max(V)", "V.min()", "np.mean(V)", "V.any()", "np.argmin(V)", "V.argmax()", "sum(V)", "np.clip(S, 0, 5)"]
SCALARS += ["a[i:i + 3].sum()", "b[i:i + 4, 1:].sum()", "np.sum(x[:i + 1])", "y[i:].mean()", "c[i:i + 2].max()"]
ROWS = ["a[I]", "b[I]", "c[I, :]", "a[I, ::-1]", "b[I, ...]", "v"]
VECTORS = ROWS * 3 + ["(V + V)", "(V * S)", "(S - V)", "(V / S)", "(V > S)", "(V * V)", "(-V)", "np.abs(V)", "V.copy()"]
VECTORS += [
    "(V ** 2)",
    "np.where(V > S, V, S)",
    "np.minimum(V, V)",
    "V.astype(float)",
    "np.zeros(w)",
    "np.ones_like(V)",
]
STATEMENTS = [
    "P = S",
    "P = S",
    "P = S",
    "P += S",
    "P *= S",
    "s = S",
    "s += S",
    "t += P",
    "t = max(t, P)",
    "v = V",
    "v += V",
]
STATEMENTS += [
    "R[:] = V",
    "R[1:] = R[:-1]",
    "R[...] = S",
    "R[:2] = S",
    "b[I] += V",
    "c[I] -= S",
    "v[J] = S",
    "x[i:i + 3] = y[i:i + 3]",
]
STATEMENTS += [
    "out.append(S)",
    "out.append(V)",
    "s, t = t, s",
    "v = np.array([S, S, S, S, S, S, S, S, S, S][:w])",
    "x[:2] = np.array([S, S])",
]
TABLES = {"S": SCALARS, "V": VECTORS, "P": PLACES, "R": ROWS, "I": INDEXES, "J": COLUMNS}


def expand(text, depth):
    def part(letter):
        simple = {"S": SCALARS[:26], "V": ROWS}
        return expand(rng.choice(TABLES[letter] if depth else simple.get(letter, TABLES[letter])), max(depth - 1, 0))

    return "".join(part(letter) if letter in TABLES else letter for letter in text)


def block(indent, count):
    lines = []
    for _ in range(count):
        header = (
            rng.choice([None] * 4 + ["if S > S:", "for j in range(w):", "for s in V:"]) if len(indent) < 4 else None
        )
        lines += (
            [indent + expand(header, 1), *block(indent + " ", 1)]
            if header
            else [indent + expand(rng.choice(STATEMENTS), 2)]
        )
    return lines


def array(*shape):
    odd = [0, -1, 100] + rng.choice([[], [], [], [np.inf, np.nan, 1e30]])
    dtype = rng.choice([common, common, rng.choice(DTYPES)])
    values = [rng.choice(odd) if rng.random() < 0.03 else rng.uniform(1, 9) for _ in range(np.prod(shape))]
    values = np.array(values).reshape(shape)
    return (values if dtype[0] in "fc" else np.nan_to_num(values, posinf=7).clip(-9, 200).astype(int)).astype(dtype)


def shown(value):
    return (str(value.dtype), value.tolist()) if isinstance(value, np.ndarray | np.generic) else value, type(
        value
    ).__name__


first, count = map(int, sys.argv[1:3] or (0, 60))
for seed in range(first, first + count):
    rng = random.Random(seed)
    n, w, common = rng.choice([20, 45]), rng.choice([2, 3, 3, 5, 9]), rng.choice(DTYPES)
    a, x, p, out = array(n, w), array(n), np.array(rng.sample(range(n), n)), []
    b, c = (eval(rng.choice(VIEWS).format(rng.choice(["a", "array(n, w)", "array(n, w)"]))) for _ in range(2))
    y = rng.choice([x, x[::-1], a[:, 0], array(n), array(n), array(n)])
    start = f" s, t, j, v = {rng.choice(['0', '0.0', 'x[0]'])}, {rng.choice(['0', '0.5'])}, 0, c[0].copy()"
    body = ["def run(a, b, c, x, y, p, n, w, out):", start, " for i in range(n - 1):", *block("  ", rng.randint(1, 3))]
    source, scope = "\n".join([*body, " out += [s, t, v]"]), {"np": np}
    exec(source, scope)
    with (
        warnings.catch_warnings(record=True) as caught,
        np.errstate(all=rng.choice([None, None, "ignore", "raise"]), under="ignore"),
    ):
        warnings.simplefilter(rng.choice(["always", "default", "ignore"]))
        try:
            error = scope["run"](a, b, c, x, y, p, n, w, out)
        except Exception as e:
            error = isinstance(e, TypeError) or type(e).__name__, e.__traceback__.tb_next.tb_lineno
    state = [shown(value) for value in (a, b, c, x, y, *out)]
    print(seed, error, len(caught), crc32(repr(state).encode()))
    if sys.argv[3:]:
        print(source, *state, *(f"{it.lineno} {it.message}" for it in caught), sep="\n")

"""Expressions on arrays that are large enough to be fused, split among threads and compiled. None of that may show."""

import warnings
import zlib

import numpy as np
from cases import case


def ramp(shape, dtype="float64", step=7919):
    steps = np.arange(np.prod(shape))
    return ((steps * step % 2003 - 1001) / 9.0).astype(dtype).reshape(shape)


def digest(*results):
    arrays = [np.asarray(result) for result in results]
    return [(a.dtype.name, a.shape, a.flags.c_contiguous, zlib.crc32((a + 0).tobytes())) for a in arrays]


def expressions(a, b):
    yield a * b + a - 2 * b
    yield -(a + 1) * (a + 1) / (np.abs(b) + 1)
    yield np.where((a > b) & (a * a < 100), a - b, b * 3)
    yield np.sqrt(np.abs(a * b)) + (a == b)
    yield (a * 2 + b).astype("complex64")
    yield a + b + a + b + a + b + a + b + a + b + a + b + a + b + a + b + a + b + a + b + 1 + 2 + 3
    yield (a * b).sum()
    yield np.sum((a - b) * (a - b), axis=0)
    yield (a + b).mean(axis=-1)
    yield (a * 3 > b).sum(axis=-1)
    yield np.abs(a - b).max()
    yield np.abs(a - b).argmin(axis=-1)
    yield (a - b == 12345).any()


PAIRS = {
    "flat": lambda a, b: (a.ravel(), b.ravel()),
    "transposed": lambda a, b: (a.T, b.T),
    "inner": lambda a, b: (a[1:, :-1], b[:-1, 1:]),
    "strided": lambda a, b: (a[::-1, ::2], b[:, 1::2]),
    "row": lambda a, b: (a, b[0]),
    "column": lambda a, b: (a, b[:, :1]),
    "outer": lambda a, b: (a[:, :1], b[0]),
    "short": lambda a, b: (a[:, None, :3], b[None, :50, :3]),
}
for first, second in [("float64", "float64"), ("float32", "int16"), ("int64", "int8"), ("complex128", "float32")]:
    for label, pair in PAIRS.items():
        a, b = pair(ramp((301, 260), first), ramp((301, 260), second, 389))
        case("add", f"{first} {second} {label}", lambda: digest(*expressions(a, b)))


def stencil(u):
    for _ in range(3):
        u[1:-1, 1:-1] += 0.2 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
        u[1:] = u[:-1] * 0.5 + u[1:]
        u[:-1] = u[1:] - u[:-1] * 0.5
        u[:, 1:] = u[:, :-1] * 0.25 + u[:, 1:]
        u[...] = u[::-1] * 0.5 - u
        u[:] = u * u / 1000 + 1
        u[:200, :200] = u[:200, :200].T * 2 + 1
        u -= u[7] * 0.5 + u
        u += u * 0.25 - 1
        u[1:] *= np.where(u[1:] > 0, 0.5, 0.25) + 0
    return u


for shape in [(210, 205), (700, 400)]:
    for dtype in ["float64", "float32"]:
        case("ndarray.__setitem__", f"{dtype} {shape}", lambda: digest(stencil(ramp(shape, dtype))))
        case("ndarray.__setitem__", f"{dtype} {shape} F", lambda: digest(stencil(ramp(shape, dtype).T)))


def with_temporaries(a, b, whole):
    """NumPy computes into a large temporary, which decides the layout, and which factor of a product comes first."""
    t, z, w = a.T, a + 1j * b, b - 1j * a
    named = t * 2
    yield from (t * 2 + b, b + t * 2, b - t * 2, t * 2 / (b + 0.05), t * 2 < b, named + b, b * named)
    yield from (t * 2 + whole, whole.T * 2 + b, whole | whole.T * 2, t.copy("F") + b, (t * 2)[:] + b, b * 2 + t * 2)
    yield from (z * (w + 1), (0.3 + 0.7j) * (w + 1), np.complex128(0.3 + 0.7j) * (w + 1), z[0] * (w + 1), z * w)


for shape in [(100, 100), (200, 200)]:
    a, b = ramp(shape), ramp(shape, step=389)
    case("multiply", f"temporaries {shape}", lambda: digest(*with_temporaries(a, b, b.astype(int))))


class Meddler:
    """Changes an operand between an operation and the use of its result."""

    __array_ufunc__ = None

    def __init__(self, change):
        self.change = change

    @property
    def one(self):
        self.change()
        return 1

    def __radd__(self, other):
        self.change()
        return other

    def __setitem__(self, index, value):
        self.change(value)
        self.kept = value


def meddle(change):
    a = ramp((20000,))
    view = memoryview(a) if change == "exported" else None
    changes = {
        "fill": lambda: a.fill(5),
        "element": lambda: a.__setitem__(3, 5),
        "view": lambda: np.negative(a[::2], out=a[::2]),
        "sort": a.sort,
        "exported": lambda: view.__setitem__(3, 5.0),
        "export": lambda: memoryview(a).__setitem__(4, 5.0),
    }
    return digest(a * 2 + Meddler(changes[change]).one, a * 3 + Meddler(changes[change]), a)


for change in ["fill", "element", "view", "sort", "exported", "export"]:
    case("multiply", f"meddling by {change}", lambda: meddle(change))


def kept_after_assignment():
    a = ramp((20000,))

    def store(value):
        a[:] = value

    meddler = Meddler(store)
    meddler[:] = a * 2 + 1
    return digest(a, meddler.kept)


case("ndarray.__setitem__", "a value that is kept", kept_after_assignment)


def assigned(a, b):
    out = np.zeros(a.shape, "float32")
    out[:] = a / b + 1e300
    return out


def updated(a, b):
    a = a.copy()
    a[1:] += a[:-1] / b[1:]
    return a


FAULTY = {
    "sum": lambda a, b: a / b + np.sqrt(a) * 1e308,
    "where": lambda a, b: np.where(b != 0, a / b, 0),
    "reduced": lambda a, b: (np.log(a) > 0).any(),
    "integers": lambda a, b: a.astype(int) // b.astype(int) + 1,
    "assigned": assigned,
    "updated": updated,
    "underflow": lambda a, b: a * 1e-320 + 1,
    "variance": lambda a, b: (a * 1e200).var(),
}
a, b = ramp((200000,)), ramp((200000,), step=389)


def outcome(function, **modes):
    with np.errstate(**modes):
        return digest(np.nan_to_num(function(a, b)))


def as_errors(function):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return outcome(function)


for label, function in FAULTY.items():
    case("errstate", f"{label} by default", lambda: outcome(function))
    case("errstate", f"{label} as errors", lambda: as_errors(function))
    for mode in ["warn", "raise", "ignore"]:
        case("errstate", f"{label} {mode}", lambda: outcome(function, all=mode))


def hot():
    """Runs one kernel until it has been compiled. Its last round divides by zero where the result is not used."""
    x, y, counts = a.copy(), np.abs(b) + 1, np.zeros(a.shape, "int32")
    for turn in range(500):
        y[-1] = turn < 499
        x = np.where(y > 0.5, (x * x + a) / y / (np.abs(x) + 1), x)
        counts += (x * 3 > a) & (y < 50)
    return digest(x, counts)


case("where", "hot", hot)

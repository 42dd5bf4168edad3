"""What a suite imports: seeded arrays, and `case` and `call`, which note what a piece of code does.

A suite is a script in this folder. It runs under real NumPy and under pyp, and the notes must agree.
"""

import math
import random
import struct
import warnings

import numpy as np

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = SIGNED + UNSIGNED
FLOATS = ["float16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
REALS = ["bool", *INTEGERS, *FLOATS]
DTYPES = REALS + COMPLEXES
# One or two of each kind, for functions that treat all widths alike.
COMMON = ["bool", "uint8", "int64", "float32", "float64", "complex128"]

SHAPES = [(), (0,), (1,), (7,), (3, 4), (1, 5), (2, 0, 3), (2, 3, 4)]
LAYOUTS = ["C", "F", "transposed", "strided", "reversed", "broadcast"]

# The `struct` code of each dtype, or of each part of it.
CODES = dict(zip(DTYPES, "BbhiqBHIQefdfd", strict=True))
# By code: epsilon, the smallest normal number, the largest number, and the least tolerance that makes sense.
LIMITS = {
    "e": (2.0**-10, 2.0**-14, 65504.0, 4e-3),
    "f": (2.0**-23, 2.0**-126, 3.4028234663852886e38, 2e-5),
    "d": (2.0**-52, 2.0**-1022, 1.7976931348623157e308, 0.0),
}

# Takes (name, label, text, inexact) for each case. The runner replaces it.
report = print


def array(shape, dtype="float64", layout="C", kind="plain", seed=0):
    """A new array whose contents depend only on the arguments. See `values` for the kinds."""
    shape = (shape,) if isinstance(shape, int) else tuple(shape)

    def filled(shape):
        return np.array(values(math.prod(shape), dtype, kind, seed), dtype).reshape(shape)

    if layout == "C" or not shape:
        return filled(shape)
    if layout == "F":
        return filled(shape[::-1]).T
    if layout == "transposed":
        return filled(shape[1:] + shape[:1]).transpose(-1, *range(len(shape) - 1))
    if layout == "strided":
        return filled(tuple(2 * n + 1 for n in shape))[(slice(1, None, 2),) * len(shape)]
    if layout == "reversed":
        return filled(shape)[(slice(None, None, -1),) * len(shape)]
    if layout == "broadcast":
        return np.broadcast_to(filled(shape[1:]), shape)
    raise ValueError(f"no layout is called {layout!r}")


def arrays(dtypes=COMMON, shapes=SHAPES, layouts=None, kind="plain", seed=0):
    """Yields (label, array) for each dtype and shape: in each of `layouts`, or by default in one that rotates."""
    for i, dtype in enumerate(dtypes):
        for j, shape in enumerate(shapes):
            for layout in layouts or [LAYOUTS[(i + j + seed) % len(LAYOUTS)]]:
                yield f"{dtype} {shape} {layout} {kind}", array(shape, dtype, layout, kind, seed)


_drawn = {}


def values(count, dtype="float64", kind="plain", seed=0):
    """A list of Python numbers that fit the dtype.

    plain: of either sign and up to 100, with full mantissas. positive: the same, but above zero. unit: in (-1, 1).
    small: whole numbers below 5, so with many ties. awkward: half are plain, and half come from `awkward`.
    """
    key = f"{dtype} {kind} {seed}"
    if key not in _drawn:
        _drawn[key] = random.Random(key), []
    source, drawn = _drawn[key]
    if count > len(drawn):
        draw = _drawer(source, dtype, kind)
        drawn += [draw() for _ in range(count - len(drawn))]
    return drawn[:count]


def awkward(dtype):
    """The values of a dtype at which code tends to go wrong."""
    if dtype == "bool":
        return [False, True]
    if dtype in INTEGERS:
        bits = 8 * struct.calcsize(CODES[dtype])
        top = 2 ** (bits - (dtype in SIGNED)) - 1
        return [0, 1, 2, 3, 7, bits, top // 2 + 1, top - 1, top] + [-1, -2, -7, -top, -top - 1] * (dtype in SIGNED)
    epsilon, tiny, huge, _ = LIMITS[CODES[dtype]]
    if dtype in COMPLEXES:
        parts = [0.0, -0.0, 1.0, -2.5, huge, math.inf, -math.inf, math.nan]
        return [complex(real, imag) for real in parts for imag in parts]
    magnitudes = [0.0, 0.5, 1.0, 1.5, 2.5, 1 + epsilon, 1 / epsilon, tiny, tiny * epsilon, huge, math.inf]
    return [*magnitudes, *(-x for x in magnitudes), math.nan]


def _drawer(source, dtype, kind):
    uniform = source.random
    if kind == "awkward":
        plain, special = _drawer(source, dtype, "plain"), awkward(dtype)
        return lambda: plain() if uniform() < 0.5 else special[int(uniform() * len(special))]
    if dtype in COMPLEXES:
        part = _drawer(source, "float64", kind)
        return lambda: complex(part(), part())
    if dtype == "bool":
        return lambda: kind == "positive" or uniform() < 0.5
    low, high = {"plain": (-100, 100), "positive": (1, 100), "unit": (-1, 1), "small": (0, 5)}[kind]
    if dtype in INTEGERS or kind == "small":
        low = max(low, 0) if dtype in UNSIGNED else low
        return lambda: low + int(uniform() * (high - low))
    if kind == "unit":
        return lambda: 2 * uniform() - 1
    return lambda: (low + uniform() * (high - low)) * (0.01, 0.1, 1.0)[int(3 * uniform())]


_warned = []
warnings.simplefilter("always")
warnings.simplefilter("ignore", ResourceWarning)
warnings.showwarning = lambda message, category, *_, **__: _warned.append((category.__name__, str(message)))


def case(name, label, thunk, *, tolerance=None, ulps=None, floor=0.0, message=True, layout=True):
    """Calls `thunk` now, and notes its result or exception, and its warnings.

    name: the public name under test, such as `sum`, `linalg.solve`, `ndarray.sum` or `random.Generator.normal`.
    tolerance: floats may be off by this share of their array's largest magnitude, or of `floor` if that is more.
        It is the figure for float64: narrower floats get at least what `LIMITS` says.
    ulps: each float may be off by this many epsilons of its own magnitude, or of `floor`.
    message: whether the words of exceptions and warnings count. layout: whether memory order and `writeable` count.
    """
    _warned.clear()
    inexact = []
    try:
        result = thunk()
    except NameError:
        raise
    except Exception as error:
        text = f"raises {type(error).__name__}" + (f" {str(error)!r}" if message else "")
    else:
        text = _describe(result, (tolerance, ulps, floor, inexact) if tolerance or ulps else None, layout)
    for category, words in _warned:
        text += f" warns {category}" + (f" {words!r}" if message else "")
    report(name, label, text, inexact)


def call(name, /, *args, tolerance=None, ulps=None, floor=0.0, message=True, layout=True, **kwargs):
    """The case `np.<name>(*args, **kwargs)`, labelled with its arguments."""

    def thunk():
        function = np
        for part in name.split("."):
            function = getattr(function, part)
        return function(*args, **kwargs)

    def label():
        return ", ".join([*map(_sketch, args), *(f"{key}={_sketch(value)}" for key, value in kwargs.items())])

    case(name, label, thunk, tolerance=tolerance, ulps=ulps, floor=floor, message=message, layout=layout)


def _sketch(value):
    if isinstance(value, np.ndarray):
        return f"<{value.dtype.name} {value.shape} strides {value.strides}>"
    if isinstance(value, (list, tuple)):
        return ("[%s]" if isinstance(value, list) else "(%s)") % ", ".join(map(_sketch, value[:12]))
    return _describe(value, None, False)[:200]


def _describe(value, allowance, layout):
    kind = type(value)
    if isinstance(value, np.ndarray):
        head = f"{kind.__name__} {value.dtype.name} {value.shape}"
        if layout:
            head += _order(value) + ("" if value.flags.writeable else " read-only")
        return f"{head} {_elements(value, allowance)}"
    if isinstance(value, np.generic):
        return f"np.{value.dtype.name} {_elements(np.asarray(value), allowance)}"
    if allowance and kind in (float, complex):
        return f"{kind.__name__} {_elements(np.asarray(value), allowance)}"
    if isinstance(value, (list, tuple)):
        return f"{kind.__name__}[{', '.join([_describe(item, allowance, layout) for item in value])}]"
    if isinstance(value, dict):
        return "dict " + _describe(list(value.items()), allowance, layout)
    if isinstance(value, type):
        return f"class {value.__name__}"
    if isinstance(value, np.dtype):
        return f"dtype {value.name}"
    if value is None or isinstance(value, (int, float, complex, str, bytes, bytearray, slice, range)):
        return repr(value)
    return f"a {kind.__name__}"


def _order(value):
    """The axes that have a choice, from the slowest in memory to the fastest, each with its direction."""
    if value.size < 2:
        return ""
    axes = [
        (-abs(step), axis, step) for axis, (n, step) in enumerate(zip(value.shape, value.strides, strict=True)) if n > 1
    ]
    axes.sort()
    return " axes " + "".join([f"{'+' if step > 0 else '-' if step else '='}{axis}" for _, axis, step in axes])


def _elements(value, allowance):
    """The elements in C order, with the parts of a complex number side by side. `repr` hides only NaN payloads."""
    dtype = value.dtype.name
    if dtype not in CODES:
        return "of a dtype that pyp lacks"
    code = CODES[dtype]
    raw = value.tobytes()
    numbers = struct.unpack(f"{len(raw) // struct.calcsize(code)}{code}", raw)
    if not allowance or code not in LIMITS:
        return repr(numbers)
    tolerance, ulps, floor, inexact = allowance
    epsilon, tiny, _, least = LIMITS[code]
    special = ""
    if not all(map(math.isfinite, numbers)):
        special = repr({i: x for i, x in enumerate(numbers) if not math.isfinite(x)})
        numbers = [x if math.isfinite(x) else 0.0 for x in numbers]
    # Each run of `width` numbers shares one magnitude.
    width = (2 if dtype in COMPLEXES else 1) if ulps else max(len(numbers), 1)
    inexact.append((ulps * epsilon if ulps else max(tolerance, least), max(floor, tiny), width, numbers))
    return "~" + special

"""Reductions that are long enough for pairwise sums, NumPy's buffer and pyp's threads to decide the last bits."""

import itertools
import math
import zlib

import numpy as np
from cases import case


def noise(shape, dtype):
    """Numbers with full mantissas, made by exact arithmetic alone."""
    count = math.prod(shape) * (2 if dtype.startswith("complex") else 1)
    steps = np.arange(count)
    flat = ((steps * steps * 7919 + steps * 104729) % 1000003 - 500001) / 7001.0
    return (flat.view("complex128") if dtype.startswith("complex") else flat).astype(dtype).reshape(shape)


def digest(result):
    result = np.asarray(result)
    return result.dtype.name, result.shape, result.flags.c_contiguous, zlib.crc32(result.tobytes())


def views(a):
    yield "whole", a
    yield "transposed", a.T
    yield "inner", a[(slice(1, -1),) * a.ndim]
    yield "reversed", a[..., ::-1]
    yield "alternate", a[::2]
    if a.ndim > 1:
        yield "mixed", a.swapaxes(0, 1)[::-1, ..., 1::2]
        yield "repeated", np.broadcast_to(a[:, :1], a.shape)


def axis_choices(ndim):
    return [axes for count in range(1, ndim + 1) for axes in itertools.combinations(range(ndim), count)]


for dtype in ["float16", "float32", "float64", "complex64", "complex128"]:
    a = noise((300,), dtype)
    case("sum", f"{dtype} each length", lambda: [a[:length].sum() for length in range(0, 300, 7)])

SHAPES = [(20011,), (300007,), (150, 171), (9001, 5), (4, 9001), (6, 4200), (23, 31, 37), (4, 5000, 4), (7, 9, 30, 22)]
KINDS = [("float64", None), ("float32", None), ("float32", "float64"), ("complex128", None), ("float16", None)]
for shape, (dtype, working) in itertools.product(SHAPES, KINDS):
    for label, a in views(noise(shape, dtype)):
        label = f"{dtype} as {working} {shape} {label}"
        case("sum", label, lambda: [digest(a.sum(axes, working)) for axes in axis_choices(a.ndim)])

for shape, dtype in itertools.product(
    [(300007,), (1501, 200), (70001, 4), (3, 100003), (40, 90, 80)], ["float64", "int16"]
):
    for label, a in itertools.islice(views(noise(shape, dtype)), 3):
        label = f"{dtype} {shape} {label}"
        for name in ["mean", "std", "max", "min", "argmax", "argmin", "cumsum", "any", "all"]:
            case(name, label, lambda: [digest(getattr(a, name)(axis)) for axis in [None, *range(a.ndim)]])
        mask = noise(a.shape, "float64") > -71
        case("sum", label + " masked", lambda: [digest(a.sum(axis, where=mask)) for axis in [None, 0, -1]])
        case("ufunc.reduceat", label, lambda: digest(np.add.reduceat(a.ravel(), [0, 5, 300, 20000, 19000])))

for place in [0, 511, 512, 40000, 299999]:
    a = noise((300000,), "float64")
    a[place] = a[-1] = np.nan
    case("argmax", f"NaN at {place}", lambda: (a.argmax(), a.argmin(), a.max(), a.min(), np.isnan(a).argmax()))
    case("any", f"true at {place}", lambda: (np.isnan(a[:-1]).any(), (a == a)[:-1].all()))

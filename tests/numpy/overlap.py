"""Random views of one block of memory, as the operands and the output of the same operation."""

import random
import zlib

import numpy as np
from cases import case

source = random.Random(4)
SHAPES = [(5,), (97,), (5000,), (70000,), (3, 4), (40, 3), (3, 130), (130, 100), (600, 120), (9, 2, 3), (25, 5, 110)]
DTYPES = ["uint8", "int32", "int64", "float16", "float32", "float64", "complex64", "complex128"]


def pick(choices):
    return choices[int(source.random() * len(choices))]


def recipe(shape, may_broadcast):
    """How to cut a view of that shape out of a flat array: where to start, the order of its axes, and its steps."""
    order = sorted(range(len(shape)), key=lambda _: pick([0, 0, 0, 1]))
    repeated = [may_broadcast and source.random() < 0.15 for _ in shape]
    return pick([0, 0, 1, 3, 200]), order, [pick([1, 1, 1, 1, -1, 2]) for _ in shape], repeated


def view(memory, shape, start, order, steps, repeated):
    outer = [shape[axis] * abs(steps[axis]) for axis in order]
    whole = memory[start : start + int(np.prod(outer))].reshape(outer).transpose(np.argsort(order))
    return whole[tuple(slice(1) if one else slice(None, None, step) for step, one in zip(steps, repeated, strict=True))]


def assign(out, a, b):
    out[...] = a


def assign_expression(out, a, b):
    out[...] = a * b + a


def update(out, a, b):
    out += a - b * out


def masked(out, a, b):
    np.subtract(a, b, out=out, where=b.real > 3)


def into(out, a, b):
    np.multiply(a, b, out=out)


def reduce_into(out, a, b):
    np.max(np.broadcast_to(a, out.shape).real[None] + b.real, axis=0, out=out.real)


def outcome(operation, dtype, shape, recipes, shift):
    size = 8 * int(np.prod(shape)) + 200
    raw = np.zeros(size * np.dtype(dtype).itemsize + shift, "uint8")
    memory = raw[shift:].view(dtype)
    memory[:] = np.arange(size) * 5 % 11
    operation(*[view(memory, shape, *each) for each in recipes])
    return zlib.crc32(raw.tobytes())


for number in range(900):
    operation = pick([assign, assign_expression, update, masked, into, reduce_into])
    dtype, shape, shift = pick(DTYPES), pick(SHAPES), pick([0, 0, 0, 1])
    recipes = [recipe(shape, False)]
    recipes += [pick([recipes[0], recipe(shape, True), recipe(shape, True)]) for _ in range(2)]
    label = f"{number} {operation.__name__} {dtype} {shape} {shift} {recipes}"
    case("ufunc.__call__", label, lambda: outcome(operation, dtype, shape, recipes, shift))

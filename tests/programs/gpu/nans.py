"""A NaN that is only copied stays on the GPU. One that is computed must have the CPU's sign and payload."""

import math
from array import array

VALUES = array("d", [1.5, math.inf, -math.nan, math.nan, 0.0] * 20)


def copied(values, out):
    for i in range(len(values)):  # expect: gpu
        x = values[i]
        out[i] = x if i % 2 else 0.25
    print(out[:10].tobytes().hex())


def replaced(values, out):
    for i in range(len(values)):  # expect: gpu
        out[i] = 1.0 if math.isnan(values[i] * 0.0) else 2.0
    print(out[:10].tobytes().hex())


def computed(values, out):
    for i in range(len(values)):  # expect: cpu
        out[i] = values[i] * 0.0
    print(out[:10].tobytes().hex())


for function in copied, replaced, computed:
    function(VALUES, VALUES[:])

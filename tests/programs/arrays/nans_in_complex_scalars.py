"""A NaN that was an object of Python's goes into NumPy as the ordinary one, and so sets off no warning there."""

import math

import numpy as np


def scalars(parts):
    return [np.complex128(complex(a, b)) for a in parts for b in parts]  # expect: compiled


def fill(parts, floats, complexes):
    for i, part in enumerate(parts):  # expect: compiled
        floats[i] = part
        complexes[i] = complex(part, part)


def mapped(numbers):
    return [x.tobytes().hex() for x in map(np.complex128, numbers)]


def chosen(first, second):
    return [(first if i % 3 else second) for i in range(3000)]


def halves(out, start, stop, part):
    if stop - start == 1:
        out[start] = part
    else:
        halves(out, start, (start + stop) // 2, part)
        halves(out, (start + stop) // 2, stop, part)


parts = [1.0, math.nan, -math.inf, float("nan")]
print(sorted({x.tobytes().hex() for x in scalars(parts * 20)}))
print(sorted(set(mapped([complex(a, b) for a in parts for b in parts] * 300))))
odd = np.complex128(complex(math.nan, 1)), np.complex128(complex(2, math.nan))
print(sorted({x.tobytes().hex() for x in chosen(*odd)}))
out = np.zeros(4000)
for part in parts:
    halves(out, 0, 4000, part)
    print(set(out.view("uint64").tolist()))
floats, complexes = np.zeros(4000), np.zeros(4000, complex)
fill(parts * 1000, floats, complexes)
print(sorted(set(floats.view("uint64").tolist())), sorted(set(complexes.view("uint64").tolist())))

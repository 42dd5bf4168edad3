"""Imported by for_in_imported_module.py."""
CUBES = [0] * 20_000
for i in range(len(CUBES)):  # expect: threads parallel
    CUBES[i] = i * i * i

def scaled(xs, by):
    out = [0.0] * len(xs)
    for i in range(len(xs)):  # expect: threads parallel
        out[i] = xs[i] * by
    return out

def smoothed(xs, by):
    out = [0.0] * len(xs)
    for i in range(len(xs)):  # expect: native sequential
        out[i] = xs[i] + out[i - 1] * by
    return out

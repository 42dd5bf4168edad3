"""A fault in a compiled loop warns as often as the filters say, and infinities in the data are no fault."""
import warnings

import numpy as np


def ratios(a, b, out):
    for i in range(len(a)):  # expect: compiled
        out[i] = a[i] / b[i] + 1.0


def shortest(d):
    for k in range(len(d)):
        for i in range(len(d)):  # expect: compiled
            for j in range(len(d)):
                d[i, j] = min(d[i, j], d[i, k] + d[k, j])


def grow(a):
    for i in range(len(a)):  # expect: compiled
        for _ in range(40):
            a[i] *= a[i]


a, b = np.arange(6000) % 7 * 1.0, np.arange(6000) % 500 * 1.0
for action in ("always", "default", "ignore", "error", "always"):
    out = np.zeros(len(a))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter(action)
        try:
            ratios(a[1:], b[1:], out)
        except RuntimeWarning as e:
            print(e)
    print(action, [(str(w.message)[:7], w.lineno) for w in caught], np.isfinite(out).sum(), np.count_nonzero(out))

warnings.simplefilter("error")
d = np.full((30, 30), np.inf)
d[np.arange(29), np.arange(1, 30)] = 1.5
shortest(d)
print(d[0, -3:], d[5, :3])

values = np.ones(4000, dtype=np.float32)
values[3900] = 1.001
try:
    grow(values)
except RuntimeWarning as e:
    print(e, values[3899:3902])
with np.errstate(under="raise"):
    values[3900] = 0.999
    try:
        grow(values)
    except FloatingPointError as e:
        print(e, values[3899:3902])

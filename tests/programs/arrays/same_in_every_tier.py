"""Where NumPy's last digits are its own, an element in a compiled loop still gets those of a whole array."""
import numpy as np


def by_element(function, x):
    out = np.zeros_like(x)
    for i in range(len(x)):  # expect: compiled
        out[i] = function(x[i])
    return out


def by_row(function, rows):
    out = np.zeros_like(rows)
    for i in range(len(rows)):  # expect: compiled
        out[i] = function(rows[i])
    return out


for dtype in (np.float64, np.float32):
    x = np.linspace(0.01, 9, 1200).astype(dtype)
    for function in (np.exp, np.log, np.tanh, np.sin, lambda v: np.power(v, 1.7), lambda v: np.arctan2(v, 2)):
        print(np.array_equal(by_element(function, x), function(x)), end=" ")
    print(np.array_equal(by_row(lambda v: v**3, x.reshape(-1, 3)).ravel(), x**3), end=" ")
    for width in (3, 40):
        rows, square = x.reshape(-1, width), x[:9].reshape(3, 3)
        products = [np.linalg.norm, lambda v: v @ v[::-1], lambda v: (square @ v[:3]).sum()]
        for product in products:
            one_by_one = np.apply_along_axis(product, 1, rows)
            print(np.array_equal(by_row(product, rows)[:, 0], one_by_one), end=" ")
    print()

stored = np.zeros(2, np.float32)
with np.errstate(over="raise"):
    for index, value in enumerate([np.float64(1e300), 1e300]):
        try:
            stored[index] = value
        except FloatingPointError as e:
            print(e, stored)

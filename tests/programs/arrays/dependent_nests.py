"""One nest gets a plan for each offset, and sweeps in place keep their bits, their warnings and their errors."""
import warnings
import zlib

import numpy as np


def digest(*arrays):
    return [zlib.crc32(a.tobytes()) for a in arrays]


def grid(*shape, dtype=np.float64):
    return (np.arange(np.prod(shape)) ** 2 % 1013 / 7).astype(dtype).reshape(shape)


def shift(a, rows, k):
    for i in range(rows):  # expect: sequential
        for j in range(a.shape[1]):
            a[i + k, j] = a[i, j] + 4
            a[i + 16, j] = a[i, j]


def sweep(u, f):
    change = 0.0
    for i in range(1, u.shape[0] - 1):  # expect: sequential
        for j in range(1, u.shape[1] - 1):
            value = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - f[i, j])
            change = max(change, abs(value - u[i, j]))
            u[i, j] = value
    return change


def sweep_cube(u):
    for i in range(1, u.shape[0] - 1):  # expect: sequential
        for j in range(1, u.shape[1] - 1):
            left = 0.0
            for k in range(1, u.shape[2] - 1):
                left = u[i, j, k] = (u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + left) / 4


def transpose(source, target, rows, cols):
    for i in range(rows):
        for j in range(cols):
            target[j * rows + i] = source[i * cols + j]


for k in (0, 1, 3, 16, 20, 70):
    a = grid(140, 50)
    shift(a, 70, k)
    print(k, digest(a))

for dtype in (np.float64, np.float32):
    u, f = grid(37, 150, dtype=dtype), grid(37, 150, dtype=dtype) / 9
    print(repr(sweep(u, f)), repr(sweep(u, f)), digest(u))
u = grid(37, 150)
print(sweep(u, u), sweep(u.T, u.T), sweep(u[::-1, ::2], u[:, 1::2]), sweep(u[1:, :-9], u[:-1, 9:]), digest(u))
cube = grid(12, 20, 16)
sweep_cube(cube)
print(digest(cube))

for action in ("ignore", "error"):
    u = grid(37, 150)
    u[20, 100] = u[21, 99] = 1.7e308
    with warnings.catch_warnings():
        warnings.simplefilter(action)
        try:
            print(sweep(u, grid(37, 150)))
        except RuntimeWarning as error:
            print(error)
    print(digest(np.nan_to_num(u)))

for size in (70 * 90, 70 * 90 - 20):
    target = np.zeros(size)
    try:
        transpose(grid(70 * 90), target, 70, 90)
    except IndexError:
        print("too short")
    print(digest(target))

"""Outputs that overlap themselves, reused temporaries, and arguments that few programs pass."""

import zlib

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

for n in 6, 200000:
    for step in 1, -1:
        a = np.zeros(n)
        w = sliding_window_view(a, 3, writeable=True)[::step]
        w[...] = np.arange(n - 2.0)[:, None]
        print(a[:6], zlib.crc32(a))
        w += w * 2
        print(a[:6], zlib.crc32(a))
        np.copyto(w, np.arange(3), where=np.array([True, True, False]))
        print(a[:6], zlib.crc32(a))
a = np.ones(1)
same = as_strided(a, (200000,), (0,))
same += same * 2
print(a)

a = np.random.default_rng(0).random((400, 400))
for result in a.T * 0.5 + a, a.T * 0.5 + (a if a.size else 0):
    print(result.strides, repr(result.sum()))

a, flags = np.arange(6.0).reshape(2, 3), np.zeros(2, bool)
flags[0] = np.array([1])
print(flags, np.einsum("ij->ji", a, order="C").strides)
print(np.matmul(a, a, axes=[(0, 1), (1, 0), (1, 0)]), np.matmul(a, a[0], axes=[(0, 1), 0, 0]))
print(np.linalg.eigh(np.full((30, 30), np.nan))[0][:2])
print(repr(np.broadcast_to(1.0, (2**29, 2**29))))
for refused in lambda: np.array([1], ndmax=0), lambda: np.array([1], copy="x"), lambda: a.reshape(6, copy="x"):
    try:
        refused()
    except ValueError as error:
        print(error)

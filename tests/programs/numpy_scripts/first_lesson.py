"""A first lesson on arrays, with the mistakes that a class makes."""
import numpy as np

a = np.arange(12).reshape(3, 4)
print(a, a.shape, a.dtype, a.ndim, a.size, a.itemsize, type(a))
print(repr(a[1]), repr(a[:, 1] / 2), repr(a[1, 2]), a[a % 5 == 0])
view, copy = a[:2, ::2], a[[0, 1]]
view[0, 0] = copy[0, 1] = 99
print(a[0], np.shares_memory(a, view), np.shares_memory(a, copy))
print(np.hsplit(a, 2)[1], np.tile([1, 2], (2, 2)), np.flipud(np.tri(3, dtype=int)), sep="\n")
print(np.insert(np.delete(a, 0, axis=1), 1, -1, axis=0))
print(np.where(a > 5), np.unravel_index(a.argmin(), a.shape))
X, Y = np.meshgrid([1, 2, 3], [0.5, 1.5])
print(X * Y, np.vectorize(lambda x: x if x > 1 else 0)(X), sep="\n")
for index, value in np.ndenumerate(Y[:, :1]):
    print(index, value)
print(np.intersect1d(a, [3, 4, 50]), np.isin([1, 2], a), np.cumsum([0.1] * 3), np.logspace(0, 3, 4))
print(np.array([250, 5], np.uint8) + 10, np.float32(0.1) + 0.2, np.array([1, 2.5, True]), np.zeros((2, 0)))

for mistake in (
    lambda: a + np.ones(3),
    lambda: a[3],
    lambda: a.reshape(5, -1),
    lambda: a.sum(axis=2),
    lambda: bool(a),
    lambda: np.stack([a, a.T]),
    lambda: np.array([[1, 2], [3]]),
    lambda: np.linalg.inv(np.zeros((2, 2))),
    lambda: np.NaN,
):
    try:
        mistake()
    except Exception as error:
        print(f"{type(error).__name__}: {error}")

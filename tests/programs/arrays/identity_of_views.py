"""Views and NaNs that a compiled loop makes are as many objects as in NumPy."""
import numpy as np


def rows(a):
    kept = []
    for i in range(3000):  # expect: compiled
        row, other = a[i % 3], a[i % 3]
        kept.append(row)
    return kept, row, other


def last_row():
    for _ in range(3000):  # expect: compiled
        whole = np.zeros((2, 3))
        row = whole[1]
    return row, whole


def found(a):
    count = 0
    for i in range(len(a)):  # expect: compiled
        x = a[i]
        count += (x in [x]) + 10 * (a[i] in [x])
    return count


kept, row, other = rows(np.zeros((3, 4)))
row.flags.writeable = False
print(row is kept[-1], row is other, row is kept[-4], kept[-4].flags.writeable, len(set(map(id, kept))))
row, whole = last_row()
print(row.base is whole, row.base.shape)
print(found(np.full(3000, np.nan)), found(np.full(3000, np.nan, "f4")))

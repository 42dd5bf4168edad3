"""Views that only the library has made, and objects whose class matters to it."""

import dataclasses
import enum
import hmac
import shutil

import numpy as np
import pandas as pd
from scipy import sparse, special


@dataclasses.dataclass
class Row:
    name: str
    size: int


class Column(enum.StrEnum):
    SIZE = "size"


class Order(enum.IntEnum):
    THIRD = 3


class Columns(dict):
    pass


print(type(hmac).__name__, type(shutil).__name__)
data = np.array([1.0, 2.0])
matrix = sparse.csr_matrix((data, [0, 1], [0, 1, 2]))
matrix.data[0] = 9
print(data[0])
for grid in np.arange(6.0).reshape(2, 3), np.arange(6.0).reshape(2, 3).T.copy("F"):
    view = np.ma.array(grid)[::-1, 1:].data
    grid[0, 1] = -1
    view[0, 0] = -2
    print(grid.tolist(), view.tolist())

square = np.array([[1.0, 2.0], [3.0, 4.0]])
print((square * np.matrix(square)).tolist(), (np.matrix(square) * square).tolist())
same = square
square *= np.matrix(square)
print(same.tolist(), np.linalg.norm(pd.Series([3.0, 4.0])))
frame = pd.DataFrame([Row("a", 1), Row("b", 2)])
print(frame, frame[Column.SIZE].tolist(), special.gamma(Order.THIRD))
print(pd.DataFrame(Columns(a=[1, 2])))

import collections
import contextlib
import datetime
import decimal
import io
import pathlib
import weakref

import needs_c
import numpy as np

Point = collections.namedtuple("Point", "x y")
values = [None, 2**80, -0.0, 1j, "é", b"x", (1, [2]), {1: {2}}, range(3), slice(1, None), np.float32(0.1), Point(1, 2)]
values += [datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC), decimal.Decimal("1.10"), pathlib.Path("a/b"), float]
values += [collections.Counter("aab"), np.arange(6).reshape(2, 3).T, np.zeros((0, 2)), np.array(True)]
for value in values:
    print(needs_c.Box(value).show(), repr(needs_c.same(value)))

for size in (4, 100_000):
    items, table, array = [[1]], {}, np.arange(float(size))
    needs_c.grow(items, table, array[::2])
    print(items, table["new"] is items, array[:4], array.sum(), needs_c.same(array) is array)

    # What the other side keeps stays in step, both ways and through overlapping views.
    box = needs_c.Box(array)
    box.put(0, 7)
    array[1] = 8
    first, second = box.window(1), box.window(2)
    first[1], second[1] = 9, 10
    print(box.window(0)[:4], array[:4], first[:3], second[:2])

# A view that compiled code made outlives the array that it came from.
box = needs_c.Box(np.zeros((3000, 2)))
grid = box.window(0)
for i in range(3000):
    row = grid[i]
    row[0] = i
del grid
box.show()
row[1] = 5
print(box.window(2998))

box = needs_c.Box([1])
box.value.append(2)
box.value[0] = True
print(box.show())


class Mine:
    pass


mine = Mine()
alive = weakref.ref(mine)
print(needs_c.same(mine) is mine, needs_c.apply(lambda it: needs_c.apply(isinstance, it, Mine), mine))
del mine
needs_c.same(0)
print(alive())

print("before")
needs_c.apply(needs_c.same, 0)
with contextlib.redirect_stdout(io.StringIO()) as text:
    needs_c.apply(needs_c.apply, print, "captured")
print(repr(text.getvalue()))
try:
    box.put(5, 0)
except IndexError as error:
    print(repr(error))

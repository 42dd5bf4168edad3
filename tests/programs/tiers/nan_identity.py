"""Copying a NaN keeps the object, which `count` can see. Any operation makes another, even one that changes no bit."""
from array import array
from math import copysign, fabs, nan

ONE = 1.0

def counts(xs):
    rows = []
    for x in xs:  # expect: compiled
        minus = -x
        rows.append([x, +x, abs(x), -minus, fabs(x), copysign(x, 1.0), x * ONE, x / 1, x - 0.0, complex(x, 2.0).real])
    return [column.count(nan) for column in zip(*rows)]

print(counts([1.5, nan] * 2000))

def fill(rows, infinity):
    for i in range(len(rows)):  # expect: compiled
        made = infinity * (i + 1) - infinity
        for j in range(4):
            rows[i][j] = made
            rows[i][4 + j] = infinity - infinity
    return {(row.count(row[0]), row.count(row[4])) for row in rows}, made in rows[-1]

def scatter(count, infinity):
    odd, every, found = [], [], 0
    for i in range(count):  # expect: compiled
        made = infinity * (i + 1) - infinity
        if i % 2:
            odd.append(made)
            found += made in odd[-1:]
        if i % 3 < 3:
            every.append(made)
    return found, odd == every[1::2], every.count(every[7])

def hold(count, infinity):
    made, out = 0.0, [0.0] * count
    for i in range(count):  # expect: compiled
        if i % 10 == 0:
            made = infinity * (i + 1) - infinity
        out[i] = made
    return out.count(out[0]), out.count(out[-1]), made in out

def choose(xs, infinity):
    left, right = [], []
    for x in xs:  # expect: compiled
        made = infinity * x - infinity
        left.append(made if x > 0 else 1.0)
        right.append(max(made, x))
    return left == right

def negate(count, infinity):
    same, other, packed = [], [], array("d", [0.0]) * count
    for i in range(count):  # expect: compiled
        made = infinity * (i + 1) - infinity
        minus = -made
        packed[i] = made
        if i >= 0:
            same.append(made)
            other.append(-minus)
    return same[-1] in other, len({packed[i : i + 1].tobytes() for i in range(count)})

def lag(count, infinity):
    out, x, y = [0.0] * count, 1.0, 1.0
    for i in range(count):  # expect: compiled
        out[i] = y
        y = x
        if i % 10 == 0:
            x = infinity * (i + 1) - infinity
    return out.count(out[-1])

def as_keys(count, infinity):
    table, members, found = {}, set(), 0
    for i in range(count):  # expect: compiled
        made = infinity * (i + 1) - infinity
        for j in range(2):
            table[made] = j
            members.add((made, 1))
        found += made in table
    return len(table), len(members), found

print(lag(3000, float("inf")), as_keys(3000, float("inf")))
print(negate(2000, float("inf")))
print(choose([1.0, 2.0] * 2000, float("inf")))
print(fill([[1.0] * 8 for _ in range(2000)], float("inf")), scatter(4000, float("inf")), hold(4000, float("inf")))

"""Tables whose rows follow each other a few steps behind, beside near twins that must stay in order."""
import zlib


def digest(value):
    return zlib.crc32(repr(value).encode())


def table(rows, cols, kind=int):
    return [[kind((i * 31 + j * j * 17) % 101) for j in range(cols)] for i in range(rows)]


def edit_distance(a, b):
    t = [[i + j if i * j == 0 else 0 for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i in range(1, len(a) + 1):  # expect: threads sequential
        for j in range(1, len(b) + 1):
            cost = 0 if a[i - 1] == b[j - 1] else 1
            t[i][j] = min(t[i - 1][j] + 1, t[i][j - 1] + 1, t[i - 1][j - 1] + cost)
    return t[-1][-1], digest(t)


def common_subsequence(a, b):
    """It has a count, a search with ties, a variable that few steps assign, and appends."""
    t = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    matches, best, end, last, found = 0, 0, 0, -1, []
    for i in range(1, len(a) + 1):  # expect: threads sequential
        found.append(-i)
        for j in range(1, len(b) + 1):
            if a[i - 1] == b[j - 1]:
                t[i][j] = t[i - 1][j - 1] + 1
                matches += 1
                if (i * j) % 97 == 0:
                    last = i * 1000 + j
                    found.append(last)
            else:
                t[i][j] = max(t[i - 1][j], t[i][j - 1])
            score = t[i][j] % 23
            if score > best:
                best, end = score, i * 1000 + j
    return t[-1][-1], matches, best, end, last, digest(found), digest(t)


def relax(u, change):
    total = 0.0
    for i in range(1, len(u) - 1):  # expect: threads sequential
        above, row, below = u[i - 1], u[i], u[i + 1]
        for j in range(1, len(row) - 1):
            value = 0.125 * (above[j] + above[j + 1] + below[j] + below[j - 1] + row[j - 1] + row[j + 1])
            change = max(change, value - row[j])
            total += value
            row[j] = value
    return change, total, digest(u)


def zeros(u, signs):
    """The first of equal zeros is the least, whichever row got to one first."""
    least = 1.0
    for i in range(1, len(u)):  # expect: threads sequential
        for j in range(1, len(u[0])):
            u[i][j] = 0.5 * (u[i - 1][j] + u[i][j - 1])
            least = min(least, signs[i][j])
    return least, digest(u)


def reach(t, ahead):
    """Only a short reach to the right fits behind the row above."""
    cols = len(t[0])
    for i in range(1, len(t)):  # expect: sequential
        for j in range(1, cols - ahead):
            t[i][j] = (t[i - 1][j + ahead] * 3 + t[i][j - 1]) % 1009
    return digest(t)


def flat(t, rows, cols, first):
    """From column 0, each row needs the end of the one before."""
    for i in range(1, rows):  # expect: sequential
        for j in range(first, cols):
            t[i * cols + j] = (t[(i - 1) * cols + j] * 3 + t[i * cols + j - 1]) % 1009
    return digest(t)


def ends(t, sums):
    """What follows the inner loop may use the row before, once that has ended too."""
    cols = len(t[0])
    for i in range(1, len(t)):  # expect: threads sequential
        left = t[i][0] = t[i - 1][0] + 1
        for j in range(1, cols):
            left = t[i][j] = (left + 2 * t[i - 1][j]) % 1009
        sums[i] = sums[i - 1] + left
    return digest(t), sums[-1]


def starts(t):
    """But what precedes it may not."""
    cols = len(t[0])
    for i in range(1, len(t)):  # expect: sequential
        t[i][0] = t[i - 1][cols - 1]
        for j in range(1, cols):
            t[i][j] = (t[i][j - 1] + 2 * t[i - 1][j]) % 1009
    return digest(t)


def triangles(t):
    n, value, j = len(t), -1, -1
    for i in range(1, n):  # expect: sequential
        for j in range(1, i):
            value = t[i][j] = (t[i - 1][j] + t[i][j - 1]) % 1009
    print(i, j, value)
    for i in range(1, n):  # expect: sequential
        for j in range(1, n - i - 5):
            value = t[i][j] = (t[i - 1][j] + t[i][j - 1]) % 1013
    return i, j, value, digest(t)


def backwards(t):
    for i in range(len(t) - 2, -1, -1):  # expect: threads sequential
        for j in range(len(t[0]) - 2, -1, -1):
            t[i][j] = (t[i + 1][j] + t[i][j + 1] + t[i + 1][j + 1]) % 1009
    return digest(t)


def divide(t, by):
    try:
        for i in range(1, len(t)):
            for j in range(1, len(t[0])):
                t[i][j] = (t[i - 1][j] + t[i][j - 1]) // by[i][j]
    except (ZeroDivisionError, IndexError) as error:
        print(type(error).__name__, i, j)
    return digest(t)


a, b = [i * i % 7 for i in range(83)], [i * i * i % 5 for i in range(300)]
print(edit_distance(a, b), edit_distance(a, b[:3]), edit_distance(a, []))
print(common_subsequence(a, b), common_subsequence(b, a[:9]))

u = table(45, 290, float)
print(relax(u, 0.0), relax(u, 1e9), relax(u, float("nan")))
u[20][150] = float("nan")
print(relax(u, 0.0))
for first, second in ((0.0, -0.0), (-0.0, 0.0)):
    signs = [[1.0] * 200 for _ in range(30)]
    signs[2][190], signs[3][2] = first, second
    print(zeros(table(30, 200, float), signs))

print([reach(table(35, 200), ahead) for ahead in (0, 1, 4, 5, 6, 40)])
print([flat([k % 13 for k in range(35 * 200)], 35, 200, first) for first in (1, 0)])
print(ends(table(37, 200), [0] * 37), starts(table(37, 200)), backwards(table(37, 200)))
print(triangles(table(100, 100)))

# A row that is listed twice is written by two iterations.
t = table(40, 200)
t[22] = t[20]
print(reach(t, 1))

by = [[2] * 200 for _ in range(50)]
by[27][180] = by[29][3] = 0
print(divide(table(50, 200), by))
by[13] = by[13][:150]
print(divide(table(50, 200), by))
# Past 64 bits.
print(divide(table(50, 200), [[1] * 200] * 50))

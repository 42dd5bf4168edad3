"""Subscripts are dimensions only while no row is listed twice, and a remembered answer ends when a row is replaced."""
import zlib

def digest(value):
    return zlib.crc32(repr(value).encode())

def grid(n):
    return [[(i * 131 + j * j) % 1009 for j in range(n)] for i in range(n)]

def fold(a):
    for i in range(len(a)):  # expect: threads parallel
        for j in range(i):
            a[i][j] = (a[j][i] * 3 + a[i][j]) % 1009

def fold_shared(a):
    for i in range(len(a)):  # expect: sequential
        for j in range(i):
            a[i][j] = (a[j][i] * 3 + a[i][j]) % 1009

def fold_and_share(a, rounds):
    for step in range(rounds):
        for i in range(len(a)):  # expect: sequential
            for j in range(i):
                a[i][j] = (a[j][i] * 3 + a[i][j]) % 1009
        if step == 2:
            for k in range(1, len(a), 2):
                a[k] = a[k - 1]

def permuted_rows(a, order):
    for i in range(len(order)):  # expect: threads parallel
        row = a[order[i]]
        for j in range(len(row)):
            row[j] = (row[j] * 3 + i) % 1009

a = grid(100)
fold(a)
print(digest(a))
a[70] = a[5]
fold_shared(a)
print(digest(a))
a = grid(100)
fold_and_share(a, 6)
print(digest(a))
a = grid(100)
permuted_rows(a, [k * 37 % 100 for k in range(100)])
print(digest(a))

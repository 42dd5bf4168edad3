"""Where iterations interleave their writes, a failed chunk must give back its own elements and no others."""
import zlib
from array import array

N = 20_011

def scatter(a, index, by):
    for i in range(N):  # expect: threads
        a[index[i]] += i
        a[index[i]] //= by[i]

def ring(a, step, by):
    for i in range(N):  # expect: threads parallel
        a[(5 + i * step) % N] += i
        a[(5 + i * step) % N] //= by[i]

def transpose(a, columns, by):
    rows = N // columns
    for k in range(rows * columns):  # expect: threads parallel
        a[k % columns * rows + k // columns] += k
        a[k % columns * rows + k // columns] //= by[k]

def both_triangles(a, n, by):
    for i in range(n):  # expect: compiled parallel
        for j in range(i):
            a[i * n + j] += i
            a[j * n + i] += j // by[i * n + j]

def down_the_columns(a, n, by):
    for i in range(n):  # expect: compiled parallel
        for j in range(n):
            a[j * n + i] += j // by[i * n + j]

def segments(a, starts, by):
    for i in range(len(starts) - 1):  # expect: threads parallel
        for k in range(starts[i], starts[i + 1]):
            a[k] += i // by[k]

def packed(a, n, by):
    for i in range(n):  # expect: threads parallel
        for j in range(i + 1):
            a[i * (i + 1) // 2 + j] += i // by[i * (i + 1) // 2 + j]

def scatter_lists(a, index, by):
    for i in range(N):  # expect: threads parallel
        a[index[i]] = [i] * 20
        a[index[i]] = [i, 7 // by[i]]

def attempt(work, a, argument):
    by = [1] * N
    by[141 * 90 + 3] = by[17_000] = 0
    try:
        work(a, argument, by)
    except (ZeroDivisionError, IndexError) as error:
        print(work.__name__, type(error).__name__, zlib.crc32(repr(a).encode()))

index = [k * 7919 % N for k in range(N)]
for work, argument in [(scatter, index), (ring, 7919), (ring, 3), (transpose, 130), (both_triangles, 141),
                       (down_the_columns, 141), (segments, [k * k // 50 for k in range(1000)]), (packed, 199)]:
    attempt(work, list(range(N)), argument)
attempt(scatter, array("i", range(N)), index)
attempt(scatter_lists, [[k] for k in range(N)], index)
index[9000] = N
attempt(scatter, list(range(N)), index)

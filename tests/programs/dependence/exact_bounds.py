"""Only the exact bounds of inner loops, and the conditions in them, keep these iterations apart."""
import zlib

def digest(value):
    return zlib.crc32(repr(value).encode())

def grid(n):
    return [[(i * 131 + j * j) % 1009 for j in range(n)] for i in range(n)]

def below_diagonal(a, n):
    for i in range(n):  # expect: compiled parallel
        for j in range(i):
            a[i * n + j] = (a[j * n + i] * 3 + a[i * n + j]) % 1009

def one_past_diagonal(a, n):
    for i in range(n - 1):  # expect: sequential
        for j in range(i + 2):
            a[i * n + j] = (a[j * n + i] * 3 + a[i * n + j]) % 1009

def under_a_condition(a, n):
    for i in range(n):  # expect: threads parallel
        for j in range(n):
            if j > i:
                a[i][j] = (a[j][i] * 3 + a[i][j]) % 1009

def under_a_weaker_condition(a, n):
    for i in range(n):  # expect: sequential
        for j in range(n):
            if j != i:
                a[i][j] = (a[j][i] * 3 + a[i][j]) % 1009

def band(a, n, width):
    for i in range(n):  # expect: threads parallel
        for j in range(max(0, i - width), min(n, i)):
            a[i][j] = (a[j][i] + a[i][j] * 5) % 1009

def counting_down(a, n):
    for i in range(n):  # expect: threads parallel
        j = n - 1
        while j > i:
            a[i][j] = (a[j][i] + a[i][j] * 7) % 1009
            j -= 1

def second_counter(a, n):
    for i in range(n):  # expect: threads parallel
        k = i
        for j in range(40):
            a[k] = (a[k] * 3 + j) % 1009
            k += n

def tiles(a, n, size):
    for start in range(0, n, size):  # expect: threads parallel
        for k in range(start, min(start + size, n)):
            a[k] = (a[k] * 3 + start) % 1009

def tiles_that_touch(a, n, size):
    for start in range(0, n, size):  # expect: sequential
        for k in range(start, min(start + size + 1, n)):
            a[k] = (a[k] * 3 + start) % 1009

def last_is_only_read(a, n):
    for i in range(n):  # expect: threads parallel
        if i < n - 1:
            a[i] = (a[i] * a[n - 1] + i) % 1009

def red_squares(a, n):
    for i in range(1, n - 1):  # expect: threads parallel
        for j in range(1, n - 1):
            if (i + j) % 2 == 0:
                a[i][j] = (a[i - 1][j] + a[i + 1][j] * a[i][j - 1]) % 1009

def every_third_square(a, n):
    for i in range(1, n - 1):  # expect: sequential
        for j in range(1, n - 1):
            if (i + j) % 3 != 0:
                a[i][j] = (a[i - 1][j] + a[i + 1][j] * a[i][j - 1]) % 1009

def from_the_end(a, n):
    for i in range(n):  # expect: threads parallel
        a[-1 - i] = (a[i] * 3 + a[-1 - i]) % 1009

def from_the_end_past_the_middle(a, n):
    for i in range(n):  # expect: sequential
        a[-1 - i] = (a[i] * 3 + a[-1 - i]) % 1009

def last_twice(a, n):
    for i in range(-1, n):  # expect: sequential
        a[i] = (a[i] * 3 + i) % 1009

def sums_that_may_be_empty(a, n):
    for i in range(n):
        for _ in range(i // (n - 1) * 50):
            a[0] += 0.5

N = 90
for work, extra in [(under_a_condition, ()), (under_a_weaker_condition, ()), (band, (7,)), (counting_down, ()),
                    (red_squares, ()), (every_third_square, ())]:
    rows = grid(N)
    work(rows, N, *extra)
    print(work.__name__, digest(rows))
for work, extra in [(below_diagonal, (N,)), (one_past_diagonal, (N,)), (second_counter, (200,)), (tiles, (N * N, 37)),
                    (tiles_that_touch, (N * N, 37)), (last_is_only_read, (N * N,)), (from_the_end, (N * N // 2,)),
                    (from_the_end_past_the_middle, (N * N // 2 + 1,)), (last_twice, (N * N,))]:
    flat = [k * k % 1009 for k in range(N * N)]
    work(flat, *extra)
    print(work.__name__, digest(flat))
total = [0.0]
sums_that_may_be_empty(total, 3000)
print(total)

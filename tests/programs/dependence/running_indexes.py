"""Indexes that run on through a nest, slices that are read, and a target that each iteration chooses."""
import zlib

def whole_nest(a, n, m):
    k = 3
    for i in range(n):  # expect: threads parallel
        for j in range(m):
            for _ in range(2, 9, 3):
                a[k] = (a[k] * 3 + i + j) % 1009
                k += 1
    return k

def looking_back(a, n, m):
    k = 3
    for _ in range(n):  # expect: sequential
        for j in range(m):
            a[k] = (a[k - 3] * 3 + j) % 1009
            k += 2 - m % 2
    return k

def triangle(a, n, m):
    k = 0
    for i in range(n):
        for j in range(i % m):
            a[k] = (a[k] * 3 + j) % 1009
            k += 1
    return k

def within_a_plane(a, n, m):
    for i in range(n):  # expect: threads parallel
        k = (i + 1) * m * 3
        for j in range(m):
            for _ in range(3):
                k -= 1
                a[k] = (a[k] * 3 + j) % 1009

def own_slice(a, n, m):
    for i in range(n):  # expect: threads parallel
        a[i * m] = sum(a[i * m:(i + 1) * m]) % 1009

def longer_slice(a, n, m):
    for i in range(n):  # expect: sequential
        a[(i + 1) * m] = sum(a[i * m:(i + 1) * m]) % 1009

def chosen_target(a, n, m):
    b = a[:]
    for i in range(n * m):  # expect: threads parallel
        target = a if i % 2 else b
        target[i // 2] = (target[i // 2] * 3 + i) % 1009
    return sum(b)

def chosen_twice(a, n, m):
    b = a[:]
    for i in range(n * m):  # expect: sequential
        target = a if i % 2 else b
        target[i // 3] = (target[i // 3] * 3 + i) % 1009
    return sum(b)

for work in [whole_nest, looking_back, triangle, within_a_plane, own_slice, longer_slice, chosen_target, chosen_twice]:
    for n, m in [(150, 41), (150, 0), (150, -2), (200, 41)]:
        a = [k * k % 1009 for k in range(20_000)]
        if m > 0 or work is whole_nest:
            try:
                result = work(a, n, m)
            except IndexError as error:
                result = error.__traceback__.tb_next.tb_frame.f_locals["k"]
            print(work.__name__, result, zlib.crc32(repr(a).encode()))

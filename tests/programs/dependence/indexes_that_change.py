"""What the inspector found is used again only while the indexes are the same."""
import zlib
from array import array

import numpy as np

N = 6007

def digest(values):
    return zlib.crc32(repr([int(value) for value in values]).encode())

def permutation(factor):
    return [k * factor % N for k in range(N)]

def steady(a, b, index):
    for _ in range(6):
        for i in range(N):  # expect: threads parallel
            b[index[i]] = (b[index[i]] * 3 + a[i]) % 1009
        a, b = b, a

def stored_into(a, index):
    for step in range(6):
        for i in range(N):  # expect: sequential
            a[index[i]] = (a[index[i]] * 3 + i) % 1009
        if step == 3:
            for k in range(N):
                index[k] = k % 5

def replaced_by_a_slice(a, index, few):
    for step in range(6):
        for i in range(N):  # expect: sequential
            a[index[i]] = (a[index[i]] * 3 + i) % 1009
        if step == 3:
            index[:] = few

def made_anew(a):
    for step in range(40):
        modulus = N if step < 35 else 5
        index = [k * 7 % modulus for k in range(N)]
        for i in range(N):  # expect: threads
            a[index[i]] = (a[index[i]] * 3 + i) % 1009

def changed_between_calls(a, index):
    for i in range(N):  # expect: sequential
        a[index[i]] = (a[index[i]] * 3 + i) % 1009

def changed_through_a_view(a, index, view):
    for step in range(6):
        for i in range(N):  # expect: sequential
            a[index[i]] = (a[index[i]] * 3 + i) % 1009
        if step == 3:
            view %= 5

def follows_its_own_writes(a):
    for i in range(N):  # expect: sequential
        a[a[i]] = (a[i] + 1) % N

def with_a_negative_alias(a, index):
    for i in range(N):  # expect: sequential
        a[index[i]] = i

def one_colour(a, colours, left):
    for i in range(N):  # expect: threads parallel
        if colours[i] == 1:
            a[i] = (a[left[i]] * 3 + a[i]) % 1009

def run(work, *indexes, make=list):
    a = make([k * k % 1009 for k in range(N)])
    work(a, *indexes)
    print(work.__name__, digest(a))
    return a

run(steady, [1] * N, permutation(11))
run(steady, np.ones(N, dtype=np.int64), np.array(permutation(11), dtype=np.int32), make=np.array)
run(stored_into, array("i", permutation(13)))
run(replaced_by_a_slice, permutation(17), [k % 5 for k in range(N)])
run(made_anew)
index = permutation(19)
run(changed_between_calls, index)
index.sort(key=lambda k: k % 3)
index[100:] = index[:-100]
run(changed_between_calls, index)
index = np.array(permutation(23))
run(changed_through_a_view, index, index[::-1], make=np.array)
index = permutation(29)
index[10] = index[5000] - N
run(with_a_negative_alias, index)
run(follows_its_own_writes)
run(one_colour, [k % 2 for k in range(N)], [k * 14 % (N - 1) for k in range(N)])

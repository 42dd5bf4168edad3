"""A long scatter is undone from one copy of the whole array, which must be as new as the run that it serves."""
import zlib
from array import array

N = 300_007

def scatter(out, marks, index, by, rounds):
    for step in range(rounds):
        for i in range(N):  # expect: threads parallel
            marks[i] += 1
            out[index[i]] += i / (by[i] - step)

def ring(out, marks, index, by, rounds):
    for step in range(rounds):
        for i in range(N):  # expect: threads parallel
            marks[i] += 1
            out[i * 7919 % N] += i / (by[i] - step)

index, by = array("i", [k * 7919 % N for k in range(N)]), array("d", [9.0]) * N
by[200_001] = 2.0
for work in (scatter, ring):
    out, marks = array("d", [0.5]) * N, bytearray(N)
    try:
        work(out, marks, index, by, 5)
    except ZeroDivisionError:
        print(work.__name__, zlib.crc32(out), zlib.crc32(marks))

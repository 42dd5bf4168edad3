"""Each routine on integers, over awkward operands. Narrow elements share words, so neighbours must not race."""

import math
import zlib
from array import array

EDGES = [0, 1, 2, 3, 7, 255, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**32 + 5, 3037000499, 2**53 + 1, 2**62 + 12345]
EDGES += [0x123456789ABCDEF1, 0x7FFFFFFF00000001, 0x40000000FFFFFFFF, 2**63 - 1]
SIGNED = EDGES + [-n for n in EDGES[1:]]
A = [a for a in SIGNED for _ in SIGNED]
B = [b or 11 for _ in SIGNED for b in SIGNED]
M = [EDGES[1 + 7 * n % (len(EDGES) - 1)] for n in range(len(A))]


def show(name, *columns):
    print(name, *(f"{zlib.crc32(repr(column).encode()):08x}" for column in columns))


def blank(count):
    return [[0] * len(A) for _ in range(count)]


def division(a, b, quotients, rests, sevenths):
    for i in range(len(a)):  # expect: gpu
        quotients[i] = a[i] // b[i]
        rests[i] = a[i] % b[i]
        sevenths[i] = a[i] // 7 ^ a[i] % -7
    show("division", quotients, rests, sevenths)


def modular(a, b, m, products, powers):
    for i in range(len(a)):  # expect: gpu
        products[i] = (a[i] * b[i] + a[len(a) - 1 - i]) % m[i]
        powers[i] = pow(a[i], abs(b[i]), m[i])
    show("modular", products, powers)


def routines(a, b, divisors, roots, bits, powers):
    for i in range(len(a)):  # expect: gpu
        divisors[i] = math.gcd(a[i], b[i])
        roots[i] = math.isqrt(abs(a[i]))
        bits[i] = a[i].bit_length() * 100 + a[i].bit_count() ^ a[i] >> i % 70
        powers[i] = (a[i] % 17 - 8) ** (i % 21)
    show("routines", divisors, roots, bits, powers)


def narrow(values, out):
    for i in range(1, len(out) - 1):  # expect: gpu
        value = values[i]
        out[i] = out[i] // 2 + value // 3 if i % 5 else (value < 0) + 2 * (value > 0) + 4 * (value >= 100)
        if value == values[7]:
            out[i] = 1
    show(out.typecode, out)


def products(a, b):
    out = [0] * len(a)
    for i in range(len(a)):
        out[i] = a[i] * b[i]
    show("overflow", out)


division(A, B, *blank(3))
modular(A, B, M, *blank(2))
routines(A, B, *blank(4))
for code, bits in [("b", 8), ("h", 16), ("i", 32)]:
    for typecode, least in [(code, -(2 ** (bits - 1))), (code.upper(), 0)]:
        values = array(typecode, [least + n * 2654435761 % 2**bits for n in range(1001)])
        narrow(values, values[::-1])
products([3037000499] * 99 + [3037000500], [-3037000500] * 100)

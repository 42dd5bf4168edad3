"""Integers past 64 bits, on both sides of each boundary."""

import operator

EDGES = [0, 1, -1, 2, 7, -10, 63, 64, 2**31, 2**62, 2**63 - 1, 2**63, -(2**63), -(2**63) - 1, 2**64 - 1, 2**64, 3**50]
EDGES += [-(7**40), 2**200, 1 - 2**127]


def digest(items):
    return len(items), int.from_bytes(repr(items).encode()) % 1000000007


def arithmetic(values):
    out = []
    for a in values:  # expect: compiled
        for b in values:
            out.append((a + b, a - b, a * b, a & b, a | b, a ^ b))
            out.append((a < b, a <= b, a == b, a != b, a > b, not a))
            out.append((-a, abs(a), int(a), a.bit_length(), a % 1000, a & 255))
            if b:
                out.append((a // b, a % b, *divmod(a, b), a % -7, a * b % (2**127 - 1)))
            if 0 <= b <= 64:
                out.append((a << b, a >> b, a**b, pow(a, b), 1 << b, b**b))
    return digest(out)


def others(values):
    out = []
    for a in values:
        out.append((a / 3, a + 0.5, a == 2.0**64, str(a), f"{a:x}", a in (2**64, 5), True + a, ~a, hash(a)))
        out.append((isinstance(a, int), max(a, 5), a == "a", [a] == [a + 0], {a: 1}[a * 1], a**-1 if a else None))
    return digest(out)


def errors(values):
    out = []
    for a in values:
        for function, b in [(operator.floordiv, 0), (operator.mod, 0), (operator.lshift, -1), (operator.rshift, -a)]:
            try:
                out.append(function(a * a * a + 2**70, b))
            except (ArithmeticError, ValueError) as error:
                out.append(type(error).__name__)
    return digest(out)


def growing(count):
    a, b, product, kept = 0, 1, 1, []
    for i in range(1, count):  # expect: compiled
        a, b, product = b, a + b, product * i
        if i % 50 == 0:
            kept.append(product // b)
    return digest(kept), a % 10**9, product.bit_length()


def digit_sum(number):
    total = 0
    while number:
        number, digit = divmod(number, 10)
        total += digit
    return total


def digit_sums(count):
    return digest([digit_sum((k + 2**70) * (k + 3**45)) for k in range(count)])


def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


def binomial(n, k):
    return 2**80 if k in (0, n) else binomial(n - 1, k - 1) + binomial(n - 1, k)


def keeps_identity(values):
    return sum(value is other for value, other in zip(values, list(values), strict=True) if abs(value) > 2**64)


for _ in range(2):
    print(arithmetic(EDGES), others(EDGES), errors(EDGES), keeps_identity(EDGES))
print(growing(1200), digit_sums(3000))
print(digest([factorial(n) for n in range(200)]), binomial(18, 9))
print(digest(sorted(a * b for a in EDGES for b in EDGES)), sum(a * a for a in EDGES * 200))
